// Exporting again keeps your edits to this file.
#pragma once

// ES_COMPILED for edgesmith's C, or ES_TFLM for the TFLite Micro interpreter. The compiled engine takes over if the
// core has no interpreter, or the interpreter fails its self-test.
#define ES_ENGINE ES_COMPILED

// 1 puts every engine in flash, so that `edgesmith bench --on PORT` can compare them.
#define ES_ALL_ENGINES 0

// 0 leaves what arrives on Serial to your own code. The edgesmith commands then cannot reach the board.
#define ES_SERIAL_INPUT 1
