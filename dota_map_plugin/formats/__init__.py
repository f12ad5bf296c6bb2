"""One file a format, each into and out of the structures."""
