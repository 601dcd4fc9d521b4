/* A model compiled by edgesmith. It allocates nothing and has no mutable globals. */
#ifndef MODEL_H
#define MODEL_H

#include <stddef.h>
#include <stdint.h>

#ifndef ES_KERNELS
#define ES_KERNELS 0xd2a6ff4fu
#elif ES_KERNELS != 0xd2a6ff4fu
#error "The models in a program share one copy of the kernels. Export them all with the same release of edgesmith."
#endif

/* The caller owns the arena, aligned to 16 bytes. Each instance of the model needs its own. */
#define MODEL_ARENA_BYTES 2464

/* A quantized tensor holds round(real value / SCALE) + ZERO_POINT. */

#define MODEL_INPUTS 1
/* int8_t[1][12][32][1]: mfcc */
#define MODEL_INPUT_0_BYTES 384
#define MODEL_INPUT_0_SCALE 0.037585724f
#define MODEL_INPUT_0_ZERO_POINT (9)

#define MODEL_OUTPUTS 1
/* int8_t[1][11]: scores */
#define MODEL_OUTPUT_0_BYTES 11
#define MODEL_OUTPUT_0_SCALE 0.00390625f
#define MODEL_OUTPUT_0_ZERO_POINT (-128)

#ifdef __cplusplus
extern "C" {
#endif

/* Call this first. It also resets recurrent state. */
void model_init(void *arena);

/* Resets recurrent state, and nothing else: call it between sequences. */
void model_reset(void *arena);

/* Fill every input before each invocation: the model overwrites them. NULL for an index out of range. */
void *model_input(void *arena, int index);

void model_invoke(void *arena);

/* Read the outputs before filling the next inputs: they may share memory. NULL for an index out of range. */
const void *model_output(void *arena, int index);

#ifdef __cplusplus
}
#endif

#endif
