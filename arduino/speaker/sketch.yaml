default_fqbn: esp32:esp32:esp32

# `arduino-cli compile --profile pinned` downloads this core, and builds with it.
profiles:
  pinned:
    fqbn: esp32:esp32:esp32
    platforms:
      - platform: esp32:esp32 (3.3.11)
        platform_index_url: https://espressif.github.io/arduino-esp32/package_esp32_index.json
