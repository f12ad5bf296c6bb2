"""Tables as data, one file for each kind of record, and the styles that they are saved in."""
