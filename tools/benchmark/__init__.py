"""Time us beside the peers in one run, and check that the answers agree."""
