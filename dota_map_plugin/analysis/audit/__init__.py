"""`check`: the faults of a data set or of a submission."""
