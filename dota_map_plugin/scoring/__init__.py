"""Protocols as data, matching, average precision, and the result."""
