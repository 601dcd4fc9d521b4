/* The model in the TFLite Micro interpreter. Written by edgesmith. */
#ifndef MODEL_TFLM_H
#define MODEL_TFLM_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The caller owns the arena, aligned to 16 bytes. The interpreter lives in it, so it must not move.
 * The figure is for an ESP32's kernels; those of an ESP32-S3 or P4 want scratch space on top. */
#ifndef MODEL_TFLM_ARENA_BYTES
#define MODEL_TFLM_ARENA_BYTES (6272 + 1984 * (sizeof(void *) / 4))
#endif

/* Also resets recurrent state. Returns NULL, or the reason why the model cannot run. */
const char *model_tflm_init(void *arena);

/* 0: int8_t[1][12][32][1], scale 0.03871474, zero point -6 */
void *model_tflm_input(void *arena, int index);

/* Returns 0 if it fails. It may overwrite the inputs. */
int model_tflm_invoke(void *arena);

/* 0: int8_t[1][10], scale 0.00390625, zero point -128 */
const void *model_tflm_output(void *arena, int index);

size_t model_tflm_arena_used(void *arena);

#ifdef __cplusplus
}
#endif

#endif
