"""One file for each format of labels, and what their readers and writers share."""
