/* What the chip and the compiler offer. */
#ifndef ES_CONFIG_H
#define ES_CONFIG_H

#if defined(__XTENSA__) && defined(__has_include)
#if __has_include(<xtensa/config/core-isa.h>)
#include <xtensa/config/core-isa.h>
#endif
#endif

/* 1 where the inner loops are MAC16 assembly: the ESP32 and ESP32-S3. Define it as 0 for portable C everywhere. */
#ifndef ES_MAC16
#if !defined(__XTENSA__) || defined(__clang__)
#define ES_MAC16 0
#elif defined(XCHAL_HAVE_MAC16)
#define ES_MAC16 (XCHAL_HAVE_MAC16 && XCHAL_HAVE_LOOPS && XCHAL_HAVE_MUL32_HIGH && XCHAL_HAVE_CLAMPS)
#elif defined(__XCHAL_HAVE_MAC16)
#define ES_MAC16 (__XCHAL_HAVE_MAC16 && __XCHAL_HAVE_LOOPS && __XCHAL_HAVE_MUL32_HIGH && __XCHAL_HAVE_CLAMPS)
#else
#define ES_MAC16 0
#endif
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The kernels need a little-endian processor."
#endif

/* Arduino builds at -Os, which neither inlines nor uses the zero-overhead loop. ES_FAST marks an inner loop. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE_SIZE__)
#define ES_FAST __attribute__((optimize("O2", "no-tree-loop-distribute-patterns"), noinline))
#else
#define ES_FAST
#endif

#ifndef ES_VECTORS
#if defined(__SSE2__) || defined(__ARM_NEON)
#define ES_VECTORS 1
#else
#define ES_VECTORS 0
#endif
#endif

/* With vector units, a loop is better left for the compiler to vectorise. */
#if ES_VECTORS || (__GNUC__ < 8 && !defined(__clang__))
#define ES_UNROLL_4
#else
#define ES_UNROLL_4 _Pragma("GCC unroll 4")
#endif

/* Every exported folder brings its own copy of the kernels, and the linker keeps one. This marks only definitions: a
 * weak declaration would pull nothing out of an archive. */
#if defined(__ELF__) || defined(__APPLE__)
#define ES_SHARED __attribute__((weak))
#else
#define ES_SHARED
#endif

#define ES_INLINE static inline __attribute__((always_inline))
#define ES_ALIGNED __attribute__((aligned(4)))

#endif
