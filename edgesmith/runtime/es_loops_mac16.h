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
#define ES_STORE(negatives) \
  "rsr %[t], acclo\n mulsh %[t], %[t], %[multiplier]\n" negatives \
  "add %[t], %[t], %[rounding]\n sra %[t], %[t]\n clamps %[t], %[t], 7\n" \
  "s8i %[t], %[output], 0\n add %[output], %[output], %[output_step]\n"
#define ES_ROUND_NEGATIVES "bgez %[t], 9f\n addi %[t], %[t], -128\n9:\n"
#define ES_CHANNEL_OPERANDS \
  [bias] "r"(channel->bias), [multiplier] "r"(channel->multiplier), [rounding] "r"(channel->rounding), \
  [output_step] "r"(pixels->output_step)

/* The first instruction of a zero-overhead loop may not cross a word, and the assembler would pad for that on every
 * turn of the loop around it. This starts what follows at a given byte of a word. It must be jumped over. */
#define ES_AT_BYTE(byte) ".align 4\n .skip " byte "\n"

/* Widens the word of weights in `word` to two words at `to + at`. */
#define ES_WIDEN_WORD(word, to, at, tops) \
  "slli %[t], " word ", 8\n and %[t], %[t], " tops "\n s32i %[t], " to ", " at "\n" \
  "and " word ", " word ", " tops "\n s32i " word ", " to ", " at " + 4\n"

/* Four terms: m0 and m1 hold the patch, m2 and m3 the filter. `between` can point both at the next pixel. */
#define ES_FILTER_WORD(between) \
  "mula.dd.ll.ldinc m3, %[w], m0, m2\n" between "mula.dd.hh.ldinc m0, %[p], m0, m2\n" \
  "mula.dd.ll.ldinc m2, %[w], m1, m3\n mula.dd.hh.ldinc m1, %[p], m1, m3\n"
#define ES_FILTER_START "ldinc m0, %[p]\n ldinc m2, %[w]\n ldinc m1, %[p]\n"

#define ES_FILTER_PIXELS(label, negatives) \
  ES_AT_BYTE("2") label ": wsr %[bias], acclo\n" \
  "loopnez %[inner], 2f\n" ES_FILTER_WORD("") \
  "2:" ES_FILTER_WORD("mov %[w], %[filter]\n add %[p], %[p], %[skip]\n") \
  ES_STORE(negatives) "bne %[output], %[end], " label "b\n"

/* The taps of one channel, from `w` on. X is l or h. */
#define ES_LANE_TAPS(X) \
  "ldinc m0, %[p]\n ldinc m1, %[p]\n loop %[words], 2f\n" \
  "l32i %[odd], %[w], 0\n addi %[w], %[w], 4\n slli %[t], %[odd], 8\n" \
  "and %[t], %[t], %[tops]\n and %[odd], %[odd], %[tops]\n" \
  "mula.da." X "l.ldinc m0, %[p], m0, %[t]\n mula.da." X "l.ldinc m1, %[p], m1, %[odd]\n" \
  "mula.da." X "h.ldinc m0, %[p], m0, %[t]\n mula.da." X "h.ldinc m1, %[p], m1, %[odd]\n 2:"

#define ES_LANE_SUM(X) \
  __asm__ volatile( \
      "movi %[t], 0\n wsr %[t], acclo\n wsr %[t], acchi\n" ES_LANE_TAPS(X) ES_READ_SUM("%[odd]") \
      : [t] "=&r"(t), [odd] "=&r"(odd), [p] "+&r"(p), [w] "+&r"(weights) \
      : [words] "r"(words), [tops] "r"(ES_TOPS) \
      : "acc", "memory")

#define ES_LANE_PIXELS(X) \
  __asm__ volatile( \
      "l16si %[t], %[channel], 12\n ssr %[t]\n" \
      "1: l32i %[t], %[channel], 0\n mov %[w], %[weights]\n wsr %[t], acclo\n" ES_LANE_TAPS(X) \
      "l32i %[odd], %[channel], 4\n rsr %[t], acclo\n mulsh %[t], %[t], %[odd]\n l32i %[odd], %[channel], 8\n" \
      ES_ROUND_NEGATIVES "add %[t], %[t], %[odd]\n sra %[t], %[t]\n clamps %[t], %[t], 7\n s8i %[t], %[output], 0\n" \
      "add %[output], %[output], %[output_step]\n add %[p], %[p], %[skip]\n addi %[count], %[count], -1\n" \
      "bnez %[count], 1b\n" \
      : [t] "=&r"(t), [odd] "=&r"(odd), [w] "=&r"(w), [p] "+&r"(p), [output] "+&r"(output), [count] "+&r"(count) \
      : [weights] "r"(weights), [words] "r"(words), [tops] "r"(ES_TOPS), [channel] "r"(channel), \
        [skip] "r"(2 * pixels->patch_step - 16 * words - 8), [output_step] "r"(pixels->output_step) \
      : "acc", "memory")

/* All nine weights stay in registers. Tap 1 goes before tap 0, so that an odd number of taps still alternates between
 * m0 and m1. The last two terms load the next pixel. */
#define ES_NINE_TAP_PIXELS(X, negatives) \
  __asm__ volatile( \
      "ssr %[t]\n ldinc m1, %[p]\n ldinc m0, %[p]\n" \
      "loop %[count], 1f\n wsr %[bias], acclo\n" \
      "mula.dd." X "l.ldinc m0, %[p], m0, m3\n mula.dd." X "l.ldinc m1, %[p], m1, m2\n" \
      "mula.dd." X "h.ldinc m0, %[p], m0, m2\n mula.dd." X "h.ldinc m1, %[p], m1, m3\n" \
      "mula.da." X "l.ldinc m0, %[p], m0, %[w46]\n mula.da." X "l.ldinc m1, %[p], m1, %[w57]\n" \
      "mula.da." X "h.ldinc m0, %[p], m0, %[w46]\n add %[p], %[p], %[skip]\n" \
      "mula.da." X "h.ldinc m1, %[p], m1, %[w57]\n mula.da." X "l.ldinc m0, %[p], m0, %[w8]\n" \
      ES_STORE(negatives) "1:" \
      : [t] "+&r"(t), [p] "+&r"(p), [output] "+&r"(output) \
      : [w46] "r"(w[1] << 8 & ES_TOPS), [w57] "r"(w[1] & ES_TOPS), [w8] "r"(w[2] << 8), \
        [skip] "r"(2 * pixels->patch_step - 36), [count] "r"(pixels->count), ES_CHANNEL_OPERANDS \
      : "acc", "memory")

/* Four terms of a dense layer, from the word of weights in `word`. */
#define ES_PAIRED_WORD(word) \
  "mula.da.ll m0, " word "\n mula.da.hh.ldinc m0, %[p], m0, " word "\n and " word ", " word ", %[bottoms]\n" \
  "mula.da.ll m1, " word "\n mula.da.hh.ldinc m1, %[p], m1, " word "\n"

/* Starts a loop, at label 1, over the outputs of a dense layer. Multiplying by m2, which is 0, clears all 40 bits. It
 * leaves the accumulator in b and t. The widths of these instructions keep both inner loops aligned. */
#define ES_PAIRED_LOOP \
  "movi %[t], 0\n wsr %[t], m2\n j 1f\n" ES_AT_BYTE("1") \
  "1: _l32i %[p], %[spread]\n mul.dd.ll m0, m2\n ldinc m0, %[p]\n ldinc m1, %[p]\n" \
  "loopnez %[blocks], 2f\n .irp at, 0, 8, 16, 24\n" \
  "_l32i.n %[t], %[w], \\at\n _l32i.n %[b], %[w], \\at + 4\n" ES_PAIRED_WORD("%[t]") ES_PAIRED_WORD("%[b]") \
  ".endr\n addi %[w], %[w], 32\n" \
  "2: loopnez %[rest], 3f\n l32i %[t], %[w], 0\n addi %[w], %[w], 4\n" ES_PAIRED_WORD("%[t]") \
  "3: rsr %[t], acclo\n rsr %[b], acchi\n"
#define ES_PAIRED_OUTPUTS [t] "=&r"(t), [b] "=&r"(b), [p] "=&r"(p), [w] "+&r"(w), [running] "+&r"(running)
#define ES_PAIRED_INPUTS \
  [spread] "m"(spread), [blocks] "r"(products->words >> 3), [rest] "r"(products->words & 7), \
  [bottoms] "r"(0x00ff00ff), [end] "r"(running + products->count)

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

ES_INLINE void es_widen_three(const int8_t *from, const int32_t *offsets, int32_t from_step, es_half *to, int32_t apart,
                              int32_t count) {
  const int8_t *a = from + offsets[0], *b = from + offsets[1], *c = from + offsets[2];
  es_half *second = to + apart;
  uint32_t even;
#define ES_WIDEN_ROW(row, at) \
  "l32i %[t], " row ", 0\n add " row ", " row ", %[from_step]\n xor %[t], %[t], %[signs]\n" \
  "and %[even], %[t], %[bottoms]\n s32i %[even], %[to], " at "\n" \
  "srli %[t], %[t], 8\n and %[t], %[t], %[bottoms]\n s32i %[t], %[second], " at "\n"
  __asm__ volatile(
      "loop %[t], 1f\n" ES_WIDEN_ROW("%[a]", "0") ES_WIDEN_ROW("%[b]", "4") ES_WIDEN_ROW("%[c]", "8")
      "addi %[to], %[to], 12\n addi %[second], %[second], 12\n"
      "1:"
      : [t] "+&r"(count), [even] "=&r"(even), [a] "+&r"(a), [b] "+&r"(b), [c] "+&r"(c), [to] "+&r"(to),
        [second] "+&r"(second)
      : [from_step] "r"(from_step), [signs] "r"(0x80808080), [bottoms] "r"(0x00ff00ff)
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
  for (int32_t i = 0; i < words; i++) {
    ((es_word *)filter)[2 * i] = ((const es_word *)weights)[i] << 8 & ES_TOPS;
    ((es_word *)filter)[2 * i + 1] = ((const es_word *)weights)[i] & ES_TOPS;
  }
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

/* While a filter is widened, the registers of its channel's constants hold weights and the mask. */
ES_INLINE int32_t es_filter_run(const int8_t *weights, int32_t words, const es_channel *channels, int32_t filters,
                                const es_pixels *pixels, int8_t *output, es_half *filter) {
  const es_half *const patches = pixels->patches - 2;
  const es_channel *channel = channels, *const last = channels + filters;
  const int32_t span = pixels->count * pixels->output_step, blocks = words >> 2, rest = words & 3;
  const int8_t *end = output + span;
  int32_t t, p, w, bias, multiplier, rounding;
  __asm__ volatile(
      "1: l32i %[w], %[weights]\n l32i %[t], %[blocks]\n movi %[rounding], 0xff00ff00\n addi %[p], %[filter], 4\n"
      "loopnez %[t], 2f\n .irp at, 0, 8\n"
      "l32i %[bias], %[w], \\at\n l32i %[multiplier], %[w], \\at + 4\n"
      ES_WIDEN_WORD("%[bias]", "%[p]", "2 * \\at", "%[rounding]")
      ES_WIDEN_WORD("%[multiplier]", "%[p]", "2 * \\at + 8", "%[rounding]")
      ".endr\n addi %[w], %[w], 16\n addi %[p], %[p], 32\n"
      "2: l32i %[t], %[rest]\n loopnez %[t], 2f\n"
      "l32i %[bias], %[w], 0\n addi %[w], %[w], 4\n" ES_WIDEN_WORD("%[bias]", "%[p]", "0", "%[rounding]")
      "addi %[p], %[p], 8\n"
      "2: s32i %[w], %[weights]\n l32i %[p], %[patches]\n mov %[w], %[filter]\n" ES_FILTER_START
      "l32i %[output], %[span]\n l32i %[t], %[channel], 12\n sub %[output], %[end], %[output]\n ssr %[t]\n"
      "l32i %[bias], %[channel], 0\n l32i %[multiplier], %[channel], 4\n l32i %[rounding], %[channel], 8\n"
      "bbci %[t], 16, 4f\n j 3f\n"
      ES_FILTER_PIXELS("3", ES_ROUND_NEGATIVES) "j 5f\n"
      ES_FILTER_PIXELS("4", "")
      "5: l32i %[t], %[last]\n addi %[channel], %[channel], 16\n addi %[end], %[end], 1\n beq %[channel], %[t], 6f\n"
      "l16si %[t], %[channel], 14\n blti %[t], 2, 1b\n"
      "6:"
      : [t] "=&r"(t), [p] "=&r"(p), [w] "=&r"(w), [bias] "=&r"(bias), [multiplier] "=&r"(multiplier),
        [rounding] "=&r"(rounding), [output] "=&r"(output), [end] "+&r"(end), [channel] "+&r"(channel),
        [weights] "+m"(weights)
      : [filter] "r"(filter - 2), [inner] "r"(words - 1), [skip] "r"(2 * pixels->patch_step - 8 * words),
        [output_step] "r"(pixels->output_step), [patches] "m"(patches), [span] "m"(span), [blocks] "m"(blocks),
        [rest] "m"(rest), [last] "m"(last)
      : "acc", "memory");
  return (int32_t)(channel - channels);
}

ES_INLINE int32_t es_lane_sum(const int8_t *weights, const es_half *patch, int half, int32_t words) {
  const es_half *p = patch - 2;
  int32_t t, odd;
  if (half) ES_LANE_SUM("h");
  else ES_LANE_SUM("l");
  return t;
}

ES_INLINE void es_lane_pixels(const int8_t *weights, int32_t words, int half, const es_channel *channel,
                              const es_pixels *pixels, const es_half *patches, int8_t *output) {
  const es_half *p = patches - 2;
  int32_t t, odd, w, count = pixels->count;
  if (half) ES_LANE_PIXELS("h");
  else ES_LANE_PIXELS("l");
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

ES_INLINE void es_paired_sums(const es_products *products, int32_t *sums) {
  const es_half *const spread = products->spread - 2;
  const int8_t *w = products->weights;
  const int32_t *running = products->running;
  int32_t t, b, p;
  __asm__ volatile(
      "ssai 8\n" ES_PAIRED_LOOP
      "l32i %[p], %[running], 0\n src %[t], %[b], %[t]\n add %[t], %[t], %[start]\n add %[t], %[t], %[p]\n"
      "s32i %[t], %[sums], 0\n addi %[running], %[running], 4\n addi %[sums], %[sums], 4\n bne %[running], %[end], 1b\n"
      : ES_PAIRED_OUTPUTS, [sums] "+&r"(sums)
      : ES_PAIRED_INPUTS, [start] "r"(products->start)
      : "acc", "memory");
}

/* es_rescale_small, on four times the sum. `ssl` of a negative count sets up the right shift. */
ES_INLINE void es_paired_outputs(const es_products *products, const es_scale *scale, int32_t scale_step,
                                 int32_t zero_point, int8_t *output) {
  const es_half *const spread = products->spread - 2;
  const int8_t *w = products->weights;
  const int32_t *running = products->running;
  const int32_t rounding = 2 * zero_point + 1;
  int32_t t, b, p;
  __asm__ volatile(
      ES_PAIRED_LOOP
      "l32i %[p], %[running], 0\n ssai 6\n src %[t], %[b], %[t]\n l32i %[b], %[scale], 0\n"
      "addx4 %[t], %[p], %[t]\n add %[t], %[t], %[start]\n mulsh %[t], %[t], %[b]\n l32i %[p], %[scale], 4\n"
      "l32i %[b], %[rounding]\n ssl %[p]\n bgez %[t], 9f\n addi %[t], %[t], -2\n"
      "9: addi %[t], %[t], 1\n sra %[t], %[t]\n add %[t], %[t], %[b]\n srai %[t], %[t], 1\n clamps %[t], %[t], 7\n"
      "s8i %[t], %[output], 0\n addi %[output], %[output], 1\n addx8 %[scale], %[scale_step], %[scale]\n"
      "addi %[running], %[running], 4\n bne %[running], %[end], 1b\n"
      : ES_PAIRED_OUTPUTS, [output] "+&r"(output), [scale] "+&r"(scale)
      : ES_PAIRED_INPUTS, [start] "r"(es_shift_left(products->start, 2)), [scale_step] "r"(scale_step),
        [rounding] "m"(rounding)
      : "acc", "memory");
}

/* clang-format on */

#endif
