"""Boxes over images, and plots."""
