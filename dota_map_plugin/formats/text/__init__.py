"""Text files into rows of numbers, however they were saved."""
