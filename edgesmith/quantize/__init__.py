"""Keras models to fully int8 .tflite files. Nothing here imports TensorFlow until a model is converted."""

from edgesmith.quantize.accuracy import LayerError, layer_errors
from edgesmith.quantize.conversion import Converted, convert_model
from edgesmith.quantize.converter import start_converter

__all__ = ["Converted", "LayerError", "convert_model", "layer_errors", "start_converter"]
