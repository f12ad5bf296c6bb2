"""`explain`: the errors of one run, and what each kind costs."""
