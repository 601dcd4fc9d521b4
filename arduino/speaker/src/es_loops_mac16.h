/* The innermost loops on the Xtensa MAC16 unit. See es_loops.h, and es_loops_portable.h for what each one computes.
 *
 * One `mula` multiplies two 16-bit halves into a 40-bit accumulator, and its `.ldinc` form also loads the next word
 * into one of m0 to m3. No word is used in the instruction after its load, which would stall. A weight is widened by
 * masking it in the top of a half, so every sum here is 256 times too large. */
#ifndef ES_LOOPS_MAC16_H
#define ES_LOOPS_MAC16_H

#define ES_TOPS 0xff00ff00u

/* clang-format off */

/* The accumulator's top 32 bits, into t. */
#define ES_READ_SUM(spare) \
  "rsr %[t], acclo\n rsr " spare ", acchi\n ssai 8\n src %[t], " spare ", %[t]\n"

/* es_requantize, from the accumulator to `output`. The shift is in SAR. */
#define ES_STORE(negatives)                          \
  "rsr %[t], acclo\n mulsh %[t], %[t], %[multiplier]\n" \
  negatives                                          \
  "add %[t], %[t], %[rounding]\n sra %[t], %[t]\n clamps %[t], %[t], 7\n" \
  "s8i %[t], %[output], 0\n add %[output], %[output], %[output_step]\n"
#define ES_ROUND_NEGATIVES "bgez %[t], 9f\n addi %[t], %[t], -128\n9:\n"
#define ES_CHANNEL_OPERANDS \
  [bias] "r"(channel->bias), [multiplier] "r"(channel->multiplier), [rounding] "r"(channel->rounding), \
  [output_step] "r"(pixels->output_step)

/* Four terms: m0 and m1 hold the patch, m2 and m3 the filter. `between` can point both at the next pixel. */
#define ES_FILTER_WORD(between)                                               \
  "mula.dd.ll.ldinc m3, %[w], m0, m2\n" between "mula.dd.hh.ldinc m0, %[p], m0, m2\n" \
  "mula.dd.ll.ldinc m2, %[w], m1, m3\n mula.dd.hh.ldinc m1, %[p], m1, m3\n"
#define ES_FILTER_START "ldinc m0, %[p]\n ldinc m2, %[w]\n ldinc m1, %[p]\n"

#define ES_FILTER_PIXELS(negatives)                                                           \
  __asm__ volatile(                                                                           \
      "ssr %[t]\n mov %[w], %[filter]\n" ES_FILTER_START                                      \
      "1: wsr %[bias], acclo\n"                                                               \
      "loopnez %[words], 2f\n" ES_FILTER_WORD("")                                             \
      "2:" ES_FILTER_WORD("mov %[w], %[filter]\n add %[p], %[p], %[skip]\n")                  \
      ES_STORE(negatives)                                                                     \
      "bne %[output], %[end], 1b\n"                                                           \
      : [t] "+&r"(t), [p] "+&r"(p), [w] "=&r"(w), [output] "+&r"(output)                      \
      : [filter] "r"(filter - 2), [words] "r"(words - 1), [skip] "r"(2 * pixels->patch_step - 8 * words), \
        [end] "r"(end), ES_CHANNEL_OPERANDS                                                   \
      : "acc", "memory")

/* Four taps of one channel. X is l or h. */
#define ES_LANE_SUM(X)                                                                        \
  __asm__ volatile(                                                                           \
      "movi %[t], 0\n wsr %[t], acclo\n wsr %[t], acchi\n ldinc m0, %[p]\n ldinc m1, %[p]\n"  \
      "loop %[words], 1f\n"                                                                   \
      "l32i %[odd], %[w], 0\n addi %[w], %[w], 4\n slli %[t], %[odd], 8\n"                    \
      "and %[t], %[t], %[tops]\n and %[odd], %[odd], %[tops]\n"                               \
      "mula.da." X "l.ldinc m0, %[p], m0, %[t]\n mula.da." X "l.ldinc m1, %[p], m1, %[odd]\n" \
      "mula.da." X "h.ldinc m0, %[p], m0, %[t]\n mula.da." X "h.ldinc m1, %[p], m1, %[odd]\n" \
      "1:" ES_READ_SUM("%[odd]")                                                              \
      : [t] "=&r"(t), [odd] "=&r"(odd), [p] "+&r"(p), [w] "+&r"(weights)                      \
      : [words] "r"(words), [tops] "r"(ES_TOPS)                                               \
      : "acc", "memory")

/* All nine weights stay in registers. Tap 1 goes before tap 0, so that an odd number of taps still alternates between
 * m0 and m1. The last two terms load the next pixel. */
#define ES_NINE_TAP_PIXELS(X, negatives)                                                      \
  __asm__ volatile(                                                                           \
      "ssr %[t]\n ldinc m1, %[p]\n ldinc m0, %[p]\n"                                          \
      "loop %[count], 1f\n wsr %[bias], acclo\n"                                              \
      "mula.dd." X "l.ldinc m0, %[p], m0, m3\n mula.dd." X "l.ldinc m1, %[p], m1, m2\n"       \
      "mula.dd." X "h.ldinc m0, %[p], m0, m2\n mula.dd." X "h.ldinc m1, %[p], m1, m3\n"       \
      "mula.da." X "l.ldinc m0, %[p], m0, %[w46]\n mula.da." X "l.ldinc m1, %[p], m1, %[w57]\n" \
      "mula.da." X "h.ldinc m0, %[p], m0, %[w46]\n add %[p], %[p], %[skip]\n"                 \
      "mula.da." X "h.ldinc m1, %[p], m1, %[w57]\n mula.da." X "l.ldinc m0, %[p], m0, %[w8]\n" \
      ES_STORE(negatives) "1:"                                                                \
      : [t] "+&r"(t), [p] "+&r"(p), [output] "+&r"(output)                                    \
      : [w46] "r"(w[1] << 8 & ES_TOPS), [w57] "r"(w[1] & ES_TOPS), [w8] "r"(w[2] << 8),       \
        [skip] "r"(2 * pixels->patch_step - 36), [count] "r"(pixels->count), ES_CHANNEL_OPERANDS \
      : "acc", "memory")

/* Four terms of a dense layer, from the word of weights in `word`. */
#define ES_PAIRED_WORD(word)                                                                  \
  "mula.da.ll m0, " word "\n mula.da.hh.ldinc m0, %[p], m0, " word "\n and " word ", " word ", %[bottoms]\n" \
  "mula.da.ll m1, " word "\n mula.da.hh.ldinc m1, %[p], m1, " word "\n"

ES_INLINE void es_widen_words(const int8_t *from, int32_t from_step, es_half *to, int32_t to_step, int32_t apart,
                              int32_t count) {
  uint32_t t, even;
  es_half *second = to + apart;
  __asm__ volatile(
      "loop %[count], 1f\n"
      "l32i %[t], %[from], 0\n add %[from], %[from], %[from_step]\n xor %[t], %[t], %[signs]\n"
      "and %[even], %[t], %[bottoms]\n s32i %[even], %[to], 0\n srli %[t], %[t], 8\n and %[t], %[t], %[bottoms]\n"
      ".if %[adjacent]\n s32i %[t], %[to], 4\n"
      ".else\n s32i %[t], %[second], 0\n add %[second], %[second], %[to_step]\n .endif\n"
      "add %[to], %[to], %[to_step]\n"
      "1:"
      : [t] "=&r"(t), [even] "=&r"(even), [from] "+&r"(from), [to] "+&r"(to), [second] "+&r"(second)
      : [count] "r"(count), [from_step] "r"(from_step), [to_step] "r"(2 * to_step), [signs] "r"(0x80808080),
        [bottoms] "r"(0x00ff00ff), [adjacent] "n"(__builtin_constant_p(apart) ? apart == 2 : 0)
      : "memory");
}

ES_INLINE void es_widen_bytes(const int8_t *from, int32_t from_step, es_half *to, int32_t to_step, int32_t count) {
  uint32_t t;
  __asm__ volatile(
      "loop %[count], 1f\n"
      "l8ui %[t], %[from], 0\n add %[from], %[from], %[from_step]\n xor %[t], %[t], %[sign]\n"
      "s16i %[t], %[to], 0\n add %[to], %[to], %[to_step]\n"
      "1:"
      : [t] "=&r"(t), [from] "+&r"(from), [to] "+&r"(to)
      : [count] "r"(count), [from_step] "r"(from_step), [to_step] "r"(2 * to_step), [sign] "r"(0x80)
      : "memory");
}

ES_INLINE void es_widen_filter(const int8_t *weights, es_half *filter, int32_t words) {
  uint32_t a, b, t;
  __asm__ volatile(
      "srli %[t], %[words], 2\n loopnez %[t], 1f\n"
      ".irp at, 0, 8\n"
      "l32i %[a], %[w], \\at\n l32i %[b], %[w], \\at + 4\n"
      "slli %[t], %[a], 8\n and %[t], %[t], %[tops]\n s32i %[t], %[to], 2 * \\at\n"
      "and %[a], %[a], %[tops]\n s32i %[a], %[to], 2 * \\at + 4\n"
      "slli %[t], %[b], 8\n and %[t], %[t], %[tops]\n s32i %[t], %[to], 2 * \\at + 8\n"
      "and %[b], %[b], %[tops]\n s32i %[b], %[to], 2 * \\at + 12\n"
      ".endr\n"
      "addi %[w], %[w], 16\n addi %[to], %[to], 32\n"
      "1: extui %[t], %[words], 0, 2\n loopnez %[t], 2f\n"
      "l32i %[a], %[w], 0\n addi %[w], %[w], 4\n"
      "slli %[t], %[a], 8\n and %[t], %[t], %[tops]\n s32i %[t], %[to], 0\n"
      "and %[a], %[a], %[tops]\n s32i %[a], %[to], 4\n addi %[to], %[to], 8\n"
      "2:"
      : [a] "=&r"(a), [b] "=&r"(b), [t] "=&r"(t), [w] "+&r"(weights), [to] "+&r"(filter)
      : [words] "r"(words), [tops] "r"(ES_TOPS)
      : "memory");
}

ES_INLINE int32_t es_filter_sum(const es_half *filter, const es_half *patch, int32_t words) {
  const es_half *p = patch - 2, *w = filter - 2;
  int32_t t = 0;
  __asm__ volatile(
      "wsr %[t], acclo\n wsr %[t], acchi\n" ES_FILTER_START
      "loop %[words], 1f\n" ES_FILTER_WORD("")
      "1:" ES_READ_SUM("%[p]")
      : [t] "+&r"(t), [p] "+&r"(p), [w] "+&r"(w)
      : [words] "r"(words)
      : "acc", "memory");
  return t;
}

ES_INLINE void es_filter_pixels(const es_half *filter, int32_t words, const es_channel *channel,
                                const es_pixels *pixels, int8_t *output) {
  const es_half *p = pixels->patches - 2, *w;
  const int8_t *end = output + pixels->count * pixels->output_step;
  int32_t t = channel->shift;
  if (channel->kind == ES_RECTIFIED) ES_FILTER_PIXELS("");
  else ES_FILTER_PIXELS(ES_ROUND_NEGATIVES);
}

ES_INLINE int32_t es_lane_sum(const int8_t *weights, const es_half *patch, int half, int32_t words) {
  const es_half *p = patch - 2;
  int32_t t, odd;
  if (half) ES_LANE_SUM("h");
  else ES_LANE_SUM("l");
  return t;
}

ES_INLINE void es_nine_tap_pixels(const int8_t *weights, int half, const es_channel *channel, const es_pixels *pixels,
                                  const es_half *patches, int8_t *output) {
  const es_word *w = (const es_word *)weights;
  const es_half *p = patches - 2;
  int32_t t = channel->shift;
  __asm__ volatile("wsr %0, m2\n wsr %1, m3" : : "r"(w[0] << 8 & ES_TOPS), "r"(w[0] & ES_TOPS));
  if (channel->kind == ES_RECTIFIED) {
    if (half) ES_NINE_TAP_PIXELS("h", "");
    else ES_NINE_TAP_PIXELS("l", "");
  } else {
    if (half) ES_NINE_TAP_PIXELS("h", ES_ROUND_NEGATIVES);
    else ES_NINE_TAP_PIXELS("l", ES_ROUND_NEGATIVES);
  }
}

/* A half of the weights is 256 * high + low. With v = 127 - even, an input pair becomes -v and 256 * odd + v:
 *   (256 * high + low) * -v + low * (256 * odd + v) = 256 * (high * (even - 127) + low * odd)
 * so four terms cost one load and one mask beyond their multiplications. */
ES_INLINE int32_t es_spread(const int8_t *input, es_half *spread, int32_t words) {
  int32_t t = 0, y, v;
  __asm__ volatile(
      "wsr %[t], acclo\n wsr %[t], acchi\n movi %[t], -128\n wsr %[t], m2\n"
      "loop %[words], 1f\n"
      "l32i %[y], %[from], 0\n addi %[from], %[from], 4\n xor %[y], %[y], %[flip]\n s32i %[y], %[to], 4\n"
      "and %[v], %[y], %[bottoms]\n xor %[y], %[y], %[v]\n mula.ad.ll %[y], m2\n mula.ad.hl %[y], m2\n"
      "sub %[v], %[signs], %[v]\n xor %[v], %[v], %[signs]\n s32i %[v], %[to], 0\n addi %[to], %[to], 8\n"
      "1:" ES_READ_SUM("%[y]")
      : [t] "+&r"(t), [y] "=&r"(y), [v] "=&r"(v), [from] "+&r"(input), [to] "+&r"(spread)
      : [words] "r"(words), [flip] "r"(0x007f007f), [bottoms] "r"(0x00ff00ff), [signs] "r"(0x80008000)
      : "acc", "memory");
  return t;
}

ES_INLINE int32_t es_paired_sum(const int8_t *weights, const es_half *spread, int32_t words, int32_t start) {
  const es_half *p = spread - 2;
  int32_t t, b;
  __asm__ volatile(
      "movi %[t], 0\n wsr %[t], acclo\n wsr %[t], acchi\n ldinc m0, %[p]\n ldinc m1, %[p]\n"
      "loopnez %[blocks], 1f\n"
      ".irp at, 0, 8, 16, 24\n"
      "l32i %[t], %[w], \\at\n l32i %[b], %[w], \\at + 4\n" ES_PAIRED_WORD("%[t]") ES_PAIRED_WORD("%[b]")
      ".endr\n"
      "addi %[w], %[w], 32\n"
      "1: loopnez %[rest], 2f\n"
      "l32i %[t], %[w], 0\n addi %[w], %[w], 4\n" ES_PAIRED_WORD("%[t]")
      "2:" ES_READ_SUM("%[b]")
      : [t] "=&r"(t), [b] "=&r"(b), [p] "+&r"(p), [w] "+&r"(weights)
      : [blocks] "r"(words >> 3), [rest] "r"(words & 7), [bottoms] "r"(0x00ff00ff)
      : "acc", "memory");
  return es_wrapping_add(t, start);
}

/* clang-format on */

#endif
