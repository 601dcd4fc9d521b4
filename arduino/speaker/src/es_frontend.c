/* Hot loops are written as do-while: at -Os, only that form becomes one of the ESP32's zero-overhead loops. */
#include "es_frontend.h"

#include "es_float.h"

/* The 512 real samples are transformed as 256 complex points, in four radix-4 passes, and then untangled. */
#define POINTS (ES_FFT_SIZE / 2)
#define LEAST_ENERGY 1e-15f
#define STEPS_PER_DB (512.0f / ES_DB_PER_OCTAVE)
#define STORED_ZERO 32768

typedef struct {
  float re, im;
} Complex;

void es_frontend_init(EsFrontEnd *front, const EsFrontEndConfig *config, uint16_t *history) {
  front->config = config;
  front->history = history;
  front->filled = 0;
  front->sum = 0.0f;
  /* The taper zeroes whatever lies past the samples, as long as it is a number. */
  for (int i = ES_FRAME_SAMPLES; i < ES_FFT_SIZE; i++) front->frame[i] = 0.0f;
}

int es_frontend_fill(EsFrontEnd *front, const int32_t *samples, int count) {
  if (count > ES_FRAME_SAMPLES - front->filled) count = (int)(ES_FRAME_SAMPLES - front->filled);
  float *to = front->frame + front->filled, sum = front->sum;
  const float *const end = to + (count & ~3);
  if (to != end) {
    do {
      sum += to[0] = (float)samples[0];
      sum += to[1] = (float)samples[1];
      sum += to[2] = (float)samples[2];
      sum += to[3] = (float)samples[3];
      samples += 4;
    } while ((to += 4) != end);
  }
  for (int i = 0; i < (count & 3); i++) sum += to[i] = (float)samples[i];
  front->sum = sum;
  front->filled += count;
  return count;
}

ES_FLOAT_INLINE Complex load(const float *x) { return (Complex){x[0], x[1]}; }
ES_FLOAT_INLINE Complex add(Complex a, Complex b) { return (Complex){a.re + b.re, a.im + b.im}; }
ES_FLOAT_INLINE Complex subtract(Complex a, Complex b) { return (Complex){a.re - b.re, a.im - b.im}; }

ES_FLOAT_INLINE Complex multiply(Complex a, Complex b) {
  return (Complex){es_madd(-a.im, b.im, a.re * b.re), es_madd(a.im, b.re, a.re * b.im)};
}

ES_FLOAT_INLINE void store(float *x, Complex value) {
  x[0] = value.re;
  x[1] = value.im;
}

typedef struct {
  Complex sum, difference;
} Pair;

ES_FLOAT_INLINE Pair pair(Complex a, Complex b) { return (Pair){add(a, b), subtract(a, b)}; }

/* The pair of two points, after taking away the mean and applying the four taper weights. */
ES_FLOAT_INLINE Pair tapered_pair(const float *a, const float *b, float mean, const float *weights) {
  const Complex first = {(a[0] - mean) * weights[0], (a[1] - mean) * weights[1]};
  const Complex second = {b[0] - mean, b[1] - mean};
  return (Pair){{es_madd(second.re, weights[2], first.re), es_madd(second.im, weights[3], first.im)},
                {es_madd(-second.re, weights[2], first.re), es_madd(-second.im, weights[3], first.im)}};
}

/* Twiddles are null where they would all be 1. */
ES_FLOAT_INLINE void store_turned(float *x, Complex value, const float *twiddles, int which) {
  store(x, twiddles ? multiply(value, load(twiddles + 2 * which)) : value);
}

/* A radix-4 butterfly, from the pairs of points 0 and 2 and of points 1 and 3, which lie `gap` floats apart. */
ES_FLOAT_INLINE void butterfly(float *x, float *x2, int gap, Pair even, Pair odd, const float *twiddles) {
  const Complex turned = {odd.difference.im, -odd.difference.re};
  store(x, add(even.sum, odd.sum));
  store_turned(x2, subtract(even.sum, odd.sum), twiddles, 1);
  store_turned(x + gap, add(even.difference, turned), twiddles, 0);
  store_turned(x2 + gap, subtract(even.difference, turned), twiddles, 2);
}

ES_FLOAT_INLINE void plain_butterfly(float *x, int gap, const float *twiddles) {
  float *x2 = x + 2 * gap;
  butterfly(x, x2, gap, pair(load(x), load(x2)), pair(load(x + gap), load(x2 + gap)), twiddles);
}

ES_FLOAT_APART void first_pass(float *x, float *x2, float mean, const float *taper, const float *twiddles) {
  const int gap = POINTS / 2;
  int left = POINTS / 4;
  do {
    const Pair even = tapered_pair(x, x2, mean, taper), odd = tapered_pair(x + gap, x2 + gap, mean, taper + 4);
    const float held[6] = {twiddles[0], twiddles[1], twiddles[2], twiddles[3], twiddles[4], twiddles[5]};
    butterfly(x, x2, gap, even, odd, held);
    x += 2, x2 += 2, taper += 8, twiddles += 6;
  } while (--left);
}

/* The butterflies of a later pass that share their twiddles, which then stay in registers. */
ES_FLOAT_INLINE void column(float *x, int gap, const float *twiddles) {
  int left = POINTS / 2 / gap;
  do {
    plain_butterfly(x, gap, twiddles);
    x += 4 * gap;
  } while (--left);
}

ES_FLOAT_INLINE void middle_pass(float *x, int gap, const float *twiddles) {
  const float *const end = x + gap;
  column(x, gap, 0);
  x += 2;
  do {
    twiddles += 6 * (POINTS / 2 / gap);
    const float held[6] = {twiddles[0], twiddles[1], twiddles[2], twiddles[3], twiddles[4], twiddles[5]};
    column(x, gap, held);
  } while ((x += 2) != end);
}

ES_FLOAT_APART void later_passes(float *x, const float *twiddles) {
  middle_pass(x, 32, twiddles);
  middle_pass(x, 8, twiddles);
  column(x, 2, 0);
}

/* Leaves the energy of bin k, for k from 1 to 255, in the real part of point order[k]. */
ES_FLOAT_APART void untangle(Complex *points, const uint8_t *order, const float *turns) {
  const uint8_t *mirror = order + POINTS;
  int left = POINTS / 2;
  do {
    Complex *low = &points[*++order], *high = &points[*--mirror];
    const Complex even = {low->re + high->re, low->im - high->im}, odd = {low->im + high->im, high->re - low->re};
    const Pair bins = pair(even, multiply(odd, load(turns)));
    low->re = es_madd(bins.sum.re, bins.sum.re, bins.sum.im * bins.sum.im);
    high->re = es_madd(bins.difference.re, bins.difference.re, bins.difference.im * bins.difference.im);
    turns += 2;
  } while (--left);
}

/* Leaves the energy of band b in the imaginary part of point b + 1, and returns the bands' sum. A bin's weights in
 * the two filters that cross there add up to 1, so it takes one multiplication. */
ES_FLOAT_APART float mel_bands(Complex *points, const EsFrontEndConfig *config) {
  const uint8_t *widths = config->widths, *const last = widths + config->bands,
                *order = config->order + config->first_bin;
  const float *rise = config->rise;
  Complex *band = points;
  float risen = 0.0f;
  do {
    float all = 0.0f, rising = 0.0f;
    const uint8_t *const end = order + *widths;
    if (order != end) {
      do {
        const float energy = points[*order].re;
        all += energy;
        rising = es_madd(energy, *rise++, rising);
      } while (++order != end);
    }
    band++->im = risen + (all - rising);
    risen = rising;
  } while (widths++ != last);

  float total = 0.0f;
  do total += (--band)->im;
  while (band != points + 1);
  return total;
}

float es_frontend_analyse(EsFrontEnd *front) {
  const EsFrontEndConfig *config = front->config;
  float *x = front->frame;
  first_pass(x, x + POINTS, front->sum * (1.0f / ES_FRAME_SAMPLES), config->taper, config->twiddles);
  later_passes(x, config->twiddles);
  untangle((Complex *)x, config->order, config->turns);
  front->sum = mel_bands((Complex *)x, config);
  return ES_DB_PER_OCTAVE * es_log2(front->sum + LEAST_ENERGY);
}

ES_FLOAT_INLINE uint16_t stored(int32_t fixed_log2) {
  return (uint16_t)(((uint32_t)fixed_log2 + 64 * ES_OCTAVE + (1 << 13)) >> 14);
}

ES_FLOAT_APART void store_log_mel(uint16_t *row, const Complex *band, int bands, float floor) {
  do *row++ = stored(es_log2_fixed(band++->im + floor));
  while (--bands);
}

ES_FLOAT_APART void store_cepstrum(uint16_t *row, Complex *bands, const EsFrontEndConfig *config, float floor) {
  const Complex *const end = bands + config->bands;
  for (Complex *band = bands; band != end; band++) band->im = (float)es_log2_fixed(band->im + floor);
  const float *weight = config->dct;
  for (int feature = 0; feature < config->features; feature++) {
    const Complex *band = bands;
    float sum = 0.0f;
    do sum = es_madd(band->im, *weight++, sum);
    while (++band != end);
    row[feature] = stored((int32_t)sum);
  }
}

void es_frontend_store(EsFrontEnd *front, int slot) {
  const EsFrontEndConfig *config = front->config;
  const float floor = es_madd(front->sum, config->frame_floor, LEAST_ENERGY);
  uint16_t *row = front->history + slot * config->features;
  Complex *bands = (Complex *)front->frame + 1;
  if (config->dct) {
    store_cepstrum(row, bands, config, floor);
  } else {
    store_log_mel(row, bands, (int)config->bands, floor);
  }
  front->energy[slot] = front->sum;
  front->filled = 0;
  front->sum = 0.0f;
}

/* One feature in every frame of a window. */
typedef struct {
  const uint8_t *base;
  const uint32_t *offsets; /* [ES_WINDOW_FRAMES], in bytes */
  int32_t floor;
} Track;

ES_FLOAT_INLINE int32_t next(Track *track) {
  const int32_t value = *(const uint16_t *)(track->base + *track->offsets++);
  return value < track->floor ? track->floor : value;
}

ES_FLOAT_APART int32_t sum_of(Track track) {
  int32_t sum = 0;
  int left = ES_WINDOW_FRAMES / 4;
  do {
    sum += next(&track);
    sum += next(&track);
    sum += next(&track);
    sum += next(&track);
  } while (--left);
  return sum;
}

/* `offset` holds an extra 128.5, so that truncation rounds to nearest wherever the result is in range. */
ES_FLOAT_APART void write_int8(Track track, int8_t *to, int step, float gain, float offset) {
  int left = ES_WINDOW_FRAMES;
  do {
    int32_t value = (int32_t)es_madd((float)next(&track), gain, offset);
    value = value < 0 ? 0 : value;
    value = value > 255 ? 255 : value;
    *to = (int8_t)(value - 128);
    to += step;
  } while (--left);
}

void es_frontend_window(const EsFrontEnd *front, const EsGateFrame *frames, int count, EsEncoding encoding,
                        void *input) {
  const EsFrontEndConfig *config = front->config;
  uint32_t offsets[ES_WINDOW_FRAMES];
  float energy = 0.0f;
  for (int i = 0; i < ES_WINDOW_FRAMES; i++) {
    const int32_t slot = frames[i % count].slot;
    offsets[i] = (uint32_t)(slot * config->features) * sizeof(uint16_t);
    energy += front->energy[slot];
  }
  const int32_t level = stored(es_log2_fixed(es_madd(energy, 1.0f / ES_WINDOW_FRAMES, LEAST_ENERGY)));
  const int32_t floor = level + (int32_t)(config->window_floor_db * STEPS_PER_DB);
  const float unit = (encoding.scale > 0.0f ? 1.0f / encoding.scale : 1.0f) / STEPS_PER_DB;
  const float share = config->mean_share / ES_WINDOW_FRAMES;
  const int step = (int)config->frame_step;

  for (int feature = 0; feature < config->features; feature++) {
    const int levelled = feature < config->levelled;
    const int32_t zero = levelled ? level : STORED_ZERO;
    Track track = {(const uint8_t *)(front->history + feature), offsets, levelled ? floor : 0};
    float centre = es_madd(config->mean[feature], STEPS_PER_DB, (float)zero);
    if (share > 0.0f) centre = es_madd(share, (float)(sum_of(track) - ES_WINDOW_FRAMES * zero), centre);
    const float gain = config->inverse_deviation[feature] * unit;
    const int32_t first = feature * config->feature_step;
    if (encoding.scale > 0.0f) {
      write_int8(track, (int8_t *)input + first, step, gain,
                 es_madd(-centre, gain, (float)encoding.zero_point + 128.5f));
    } else {
      for (int i = 0; i < ES_WINDOW_FRAMES; i++)
        ((float *)input)[first + i * step] = ((float)next(&track) - centre) * gain;
    }
  }
}
