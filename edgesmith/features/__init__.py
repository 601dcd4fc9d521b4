"""Audio to features, from one specification that also yields the C tables."""
