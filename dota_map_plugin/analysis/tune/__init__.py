"""`tune`: the merge, score thresholds and calibration that suit one run."""
