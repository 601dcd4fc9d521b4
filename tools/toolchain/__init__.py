"""Builds a compiler for the ESP32 and arduino-cli from Debian packages, without touching the system."""
