"""Files into and out of the structures. `table.py` lists the formats."""
