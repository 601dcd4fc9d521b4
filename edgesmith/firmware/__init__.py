"""A model as a C folder, an Arduino sketch or an Arduino library."""
