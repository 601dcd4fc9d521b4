"""From recordings or a Keras model to a verified int8 sketch on an ESP32."""
