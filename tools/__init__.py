"""What the project builds and measures itself with. None of it is installed."""
