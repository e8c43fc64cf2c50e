/* The vector form of kernels/common/element.h, for float32 templates. A word is a lane's 32 bits.
 */
#ifndef FF_CPU_SIMD_ELEMENTS_H
#define FF_CPU_SIMD_ELEMENTS_H

#include "kernels/common/element.h"
#include "vector.h"

#if FF_REAL_BITS == 32

typedef uint32_t ff_words __attribute__((vector_size(FF_VECTOR_BYTES)));
typedef uint16_t ff_shorts __attribute__((vector_size(FF_VECTOR_BYTES / 2)));
typedef uint8_t ff_bytes __attribute__((vector_size(FF_VECTOR_BYTES / 4)));

#if defined(__F16C__) && FF_VECTOR_BYTES == 64
typedef __m256i ff_x86_shorts;
#elif defined(__F16C__)
typedef __m128i ff_x86_shorts;
#endif

FF_INLINE ff_words ff_choose(ff_mask mask, ff_words yes, ff_words no) {
    return (ff_words)ff_select(mask, (ff_vec)yes, (ff_vec)no);
}

/* Adjacent elements of 1, 2 or 4 bytes, with zeros above each. gcc widens by halves or by lanes. */
FF_INLINE ff_words ff_load_words(const void *from, int bytes) {
    if (bytes == 4) return (ff_words)ff_load(from);
#ifdef __F16C__
    ff_x86_shorts shorts;
    __m128i few = {0};
    if (bytes == 2) memcpy(&shorts, from, sizeof shorts);
    if (bytes == 2) return (ff_words)FF_X86(cvtepu16_epi32)(shorts);
    memcpy(&few, from, FF_LANES);
    return (ff_words)FF_X86(cvtepu8_epi32)(few);
#else
    ff_shorts shorts;
    ff_bytes few;
    memcpy(bytes == 2 ? (void *)&shorts : (void *)&few, from, FF_LANES * bytes);
    return __builtin_convertvector(bytes == 2 ? shorts : __builtin_convertvector(few, ff_shorts),
                                   ff_words);
#endif
}

/* The low 1, 2 or 4 bytes of each word. */
FF_INLINE void ff_store_words(void *to, int bytes, ff_words words) {
    const ff_shorts shorts = __builtin_convertvector(words, ff_shorts);
    const ff_bytes few = __builtin_convertvector(shorts, ff_bytes);
    if (bytes == 4) memcpy(to, &words, sizeof words);
    if (bytes == 2) memcpy(to, &shorts, sizeof shorts);
    if (bytes == 1) memcpy(to, &few, sizeof few);
}

/* Of the low 16 bits of each word. */
FF_INLINE ff_vec ff_floats_of_halves(ff_words halves) {
#ifdef __F16C__
    return FF_X86(cvtph_ps)((ff_x86_shorts) __builtin_convertvector(halves, ff_shorts));
#else
    const ff_int_vec size = (ff_int_vec)(halves & 0x7fff);
    const ff_int_vec normal = (size << 13) + FF_HALF_BIAS + ((size >= 0x7c00) & FF_HALF_BIAS);
    const ff_vec subnormal = __builtin_convertvector(size, ff_vec) * 0x1p-24F;
    return (ff_vec)(ff_choose(size < 0x400, (ff_words)subnormal, (ff_words)normal) |
                    (halves & 0x8000) << 16);
#endif
}

FF_INLINE ff_words ff_halves_of_floats(ff_vec x) {
#ifdef __F16C__
    return (ff_words)FF_X86(cvtepu16_epi32)(FF_X86(cvtps_ph)(x, _MM_FROUND_TO_NEAREST_INT));
#else
    const ff_words size = (ff_words)ff_magnitude(x), zero = {0};
    const ff_words normal = (size - FF_HALF_BIAS + 0xfff + (size >> 13 & 1)) >> 13;
    const ff_words subnormal = (ff_words)(ff_magnitude(x) + 0.5F) & 0x7ff;
    const ff_words finite = ff_choose((ff_int_vec)size < FF_HALF_NORMAL, subnormal, normal);
    const ff_words special = ff_choose(ff_is_nan(x), zero + 0x7e00, zero + 0x7c00);
    return ff_choose(ff_magnitude(x) < INFINITY, finite, special) | ((ff_words)x >> 16 & 0x8000);
#endif
}

/* Element e of the several that each word holds. The type must be a constant. */
FF_INLINE ff_vec ff_decode_words(ff_type type, ff_words words, int e) {
    const int bits = 8 * ff_type_bytes(type);
#if defined(__F16C__) && FF_VECTOR_BYTES == 32
    if (type == FF_FLOAT16) { /* one shuffle sorts the halves for both elements */
        const __m256i by_place = _mm256_broadcastsi128_si256(
            _mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15));
        const __m256i sorted =
            _mm256_permute4x64_epi64(_mm256_shuffle_epi8((__m256i)words, by_place), 0xd8);
        return _mm256_cvtph_ps(e == 0 ? _mm256_castsi256_si128(sorted)
                                      : _mm256_extracti128_si256(sorted, 1));
    }
#endif
    if (type == FF_FLOAT16) return ff_floats_of_halves(words >> 16 * e);
    if (type == FF_BFLOAT16) return (ff_vec)(e == 0 ? words << 16 : words & 0xffff0000);
    if (type == FF_INT16)
        return __builtin_convertvector((ff_int_vec)(words << 16 * (1 - e)) >> 16, ff_vec);
    words >>= bits * e;
    if (bits * (e + 1) < 32) words &= (1U << bits) - 1;
    return __builtin_convertvector((ff_int_vec)words, ff_vec);
}

/* Adding 1.5 * 2^23 rounds a float to an integer that its low bits then hold. */
FF_INLINE ff_words ff_encode_words(ff_type type, ff_vec x) {
    const ff_vec low = ff_splat(ff_type_lowest(type)), high = ff_splat(ff_type_highest(type));
    const ff_vec limited =
        ff_lesser(ff_greater(type == FF_INT16 ? ff_where(~ff_is_nan(x), x) : x, low), high);
    if (ff_is_integer(type)) return (ff_words)(limited + 0x1.8p23F);
    const ff_words bits = ff_choose(ff_magnitude(x) < INFINITY, (ff_words)limited, (ff_words)x);
    if (type == FF_FLOAT16) return ff_halves_of_floats((ff_vec)bits);
    return ff_choose(ff_is_nan(x), (ff_words){0} + 0x7fc0,
                     (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

/* A vector of adjacent elements of a compact type. */
FF_INLINE ff_vec ff_load_compact(ff_type type, const void *from) {
#ifdef __F16C__
    if (type == FF_FLOAT16) {
        ff_x86_shorts halves;
        memcpy(&halves, from, sizeof halves);
        return FF_X86(cvtph_ps)(halves);
    }
#endif
    return ff_decode_words(type, ff_load_words(from, ff_type_bytes(type)), 0);
}

FF_INLINE void ff_store_compact(ff_type type, void *to, ff_vec x) {
#ifdef __F16C__
    if (type == FF_FLOAT16) {
        const ff_vec high = ff_splat(ff_type_highest(type)),
                     limited = ff_lesser(ff_greater(x, -high), high);
        const ff_words bits = ff_choose(ff_magnitude(x) < INFINITY, (ff_words)limited, (ff_words)x);
        const ff_x86_shorts halves = FF_X86(cvtps_ph)((ff_vec)bits, _MM_FROUND_TO_NEAREST_INT);
        memcpy(to, &halves, sizeof halves);
        return;
    }
#endif
    ff_store_words(to, ff_type_bytes(type), ff_encode_words(type, x));
}

#endif
#endif
