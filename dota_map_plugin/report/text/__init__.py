"""Results and audits as a terminal or a log shows them."""
