"""`compare`: one run's gain over another, with its interval."""
