"""Keras architectures and training."""
