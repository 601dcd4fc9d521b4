/* Kernels for float32 models. They need no maths library. */
#ifndef ES_FLOAT32_H
#define ES_FLOAT32_H

#include "es_slide.h"
#include "es_walk.h"

typedef struct {
  float low, high;
} es_float_range;

/* Windows. The arguments are es_slide's. A dense layer is a convolution of one pixel. */

typedef struct {
  es_sliding shape;
  const float *weights, *bias; /* As the .tflite file lays them out. The bias may be null. */
  es_float_range range;
} es_float_window;

void es_conv_float(const es_float_window *layer, const float *input, float *output, int first, int count, int ring);
void es_depthwise_float(const es_float_window *layer, const float *input, float *output, int first, int count,
                        int ring);
void es_average_pool_float(const es_float_window *layer, const float *input, float *output, int first, int count,
                           int ring);
void es_max_pool_float(const es_float_window *layer, const float *input, float *output, int first, int count, int ring);

/* Arithmetic and reductions. */

typedef struct {
  es_nest nest;
  char symbol; /* '+', '-', '*', or '^' for the square of the difference. */
  es_float_range range;
} es_float_arithmetic;

void es_arithmetic_float(const es_float_arithmetic *layer, const float *a, const float *b, float *output);
/* For operands of the output's own shape: ignores the nest. */
void es_pairwise_float(const es_float_arithmetic *layer, const float *a, const float *b, float *output, int count);

typedef struct {
  es_nest kept, reduced;
  int32_t mean_of; /* The inputs to each output of a mean; 0 takes their maximum. */
} es_float_reduction;

void es_reduce_float(const es_float_reduction *layer, const float *input, float *output);

/* Activations. The output may replace the input. */

float es_logistic(float x);
float es_tanh(float x);

void es_clamp_float(float low, float high, const float *input, float *output, int count);
void es_leaky_relu_float(float slope, const float *input, float *output, int count);
void es_hard_swish_float(const float *input, float *output, int count);
void es_logistic_float(const float *input, float *output, int count);
void es_tanh_float(const float *input, float *output, int count);
void es_rsqrt_float(const float *input, float *output, int count);
void es_softmax_float(float beta, int rows, int depth, const float *input, float *output);

#endif
