"""Scenes into tiles and back: windows, tile names, views, splitting and merging."""
