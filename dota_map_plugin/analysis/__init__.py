"""What lies behind a score, and what is wrong with a data set or a submission."""
