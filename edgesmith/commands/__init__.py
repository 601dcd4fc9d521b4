"""One module per command, joining the stages: the Python API."""
