// This file and settings.h are yours: exporting again keeps your edits to both. edgesmith writes everything in src/.
// Open the Serial Monitor at 115200 baud.
#include "settings.h"
#include "src/edgesmith.h"

// Called twice a second while there is sound, and never in silence. A stranger is "unknown", with index -1.
void on_result(const edgesmith::Result &result) {
  Serial.print(result.label);
  Serial.print("  score ");
  Serial.print(result.score, 3);
  Serial.print("  time ");
  Serial.print(result.microseconds / 1000.0, 2);
  Serial.println(" ms");
}

void setup() { edgesmith::begin(on_result); }

void loop() {
  edgesmith::update();
}
