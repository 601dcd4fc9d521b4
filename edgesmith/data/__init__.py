"""Files to labelled examples and splits."""
