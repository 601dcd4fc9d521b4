"""A stand-in for the ESP32 Arduino core, so that sketches can be built and run without a board."""
