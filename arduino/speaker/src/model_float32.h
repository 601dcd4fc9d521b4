/* The model in the TFLite Micro interpreter. Written by edgesmith. */
#ifndef MODEL_FLOAT32_H
#define MODEL_FLOAT32_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The caller owns the arena, aligned to 16 bytes. The interpreter lives in it, so it must not move.
 * The figure is for an ESP32's kernels; those of an ESP32-S3 or P4 want scratch space on top. */
#ifndef MODEL_FLOAT32_ARENA_BYTES
#define MODEL_FLOAT32_ARENA_BYTES (24704 + 1984 * (sizeof(void *) / 4))
#endif

/* Also resets recurrent state. Returns NULL, or the reason why the model cannot run. */
const char *model_float32_init(void *arena);

/* 0: float[1][12][32][1] */
void *model_float32_input(void *arena, int index);

/* Returns 0 if it fails. It may overwrite the inputs. */
int model_float32_invoke(void *arena);

/* 0: float[1][10] */
const void *model_float32_output(void *arena, int index);

size_t model_float32_arena_used(void *arena);

#ifdef __cplusplus
}
#endif

#endif
