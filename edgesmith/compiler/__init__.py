"""A .tflite file or Q-format network -> graph -> kernel calls -> memory plan -> C."""
