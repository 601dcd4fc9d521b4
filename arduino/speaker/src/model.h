/* A model compiled by edgesmith. It allocates nothing and has no mutable globals. */
#ifndef MODEL_H
#define MODEL_H

/* The caller owns the arena, aligned to 16 bytes. Each instance of the model needs its own. */
#define MODEL_ARENA_BYTES 2464

#define MODEL_INPUTS 1
/* mfcc: int8[1][12][32][1]; real value = 0.0387147404 * (stored +6) */
#define MODEL_INPUT_0_BYTES 384

#define MODEL_OUTPUTS 1
/* scores: int8[1][10]; real value = 0.00390625 * (stored +128) */
#define MODEL_OUTPUT_0_BYTES 10

#ifdef __cplusplus
extern "C" {
#endif

/* Call this first. It also resets recurrent state. */
void model_init(void *arena);

/* Fill every input before each invocation: the model overwrites them. NULL for an index out of range. */
void *model_input(void *arena, int index);

void model_invoke(void *arena);

/* Read the outputs before filling the next inputs: they may share memory. NULL for an index out of range. */
const void *model_output(void *arena, int index);

#ifdef __cplusplus
}
#endif

#endif
