"""What is installed, and what is wrong with it. Nothing here needs NumPy, which may be broken."""
