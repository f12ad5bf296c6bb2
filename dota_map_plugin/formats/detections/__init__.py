"""One file for each format of detections, and the benchmark's zips."""
