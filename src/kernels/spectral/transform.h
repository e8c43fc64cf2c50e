/* Sine, cosine and real Fourier transforms by one complex FFT, with twiddles before and after it.
 * Their basis functions are the eigenmodes of a regulariser with that boundary.
 *
 * Eigenmode k at voxel j is sign(j) Re(exp(i pi phase) exp(-2 pi i frequency position(j) / N)),
 * where N is ff_fft_length. That is real, so one FFT transforms two lines, as its real and
 * imaginary parts. Putting the even voxels first, and the odd ones in reverse, is Makhoul's method
 * for a DCT.
 *
 * Along its own axis, a flow's component uses the eigenmodes whose central differences are the
 * other components' eigenmodes of the same index: sines for cosines. So the cross terms couple only
 * equal indices. With dst2 that puts the highest frequency first; with dft it is `is_quadrature`.
 */
#ifndef FF_KERNELS_SPECTRAL_TRANSFORM_H
#define FF_KERNELS_SPECTRAL_TRANSFORM_H

#include "kernels/common/bound.h"
#include "kernels/dispatch/spectral_dispatch.h"

/* An angle in units of pi. The CPU tabulates its sines, from float64. A GPU's threads find their
 * own, and in float32 those are about as accurate as the FFT's. */
#ifdef FF_DEVICE_CODE
typedef ff_real ff_angle;
#else
typedef double ff_angle;
#endif

FF_INLINE ff_angle ff_sin_pi(ff_angle x) {
#ifdef __CUDA_ARCH__
    return FF_REAL_BITS == 32 ? sinpif((float)x) : (ff_angle)sinpi((double)x);
#else
    return (ff_angle)sin(M_PI * x);
#endif
}

FF_INLINE int64_t ff_fft_length(int bound, int64_t n) {
    return ff_bound_has_zeros(bound) ? 2 * n + 2 : bound == FF_BOUND_DCT1 ? 2 * n - 2 : n;
}

/* The eigenmode at a frequency, and the voxel at a position of the FFT's input, or -1 if there is
 * none. The two functions after these are their inverses. */
FF_INLINE int64_t ff_eigenmode_at(int bound, int64_t n, int64_t frequency) {
    if (bound == FF_BOUND_DST2) return frequency > 0 ? n - frequency : 0;
    const int64_t k = frequency - ff_bound_has_zeros(bound);
    return k < n ? k : -1;
}

FF_INLINE int64_t ff_voxel_at(int bound, int64_t n, int64_t position) {
    if (bound == FF_BOUND_DCT2 || bound == FF_BOUND_DST2)
        return 2 * position < n ? 2 * position : 2 * (n - position) - 1;
    return ff_eigenmode_at(bound, n, position);
}

FF_INLINE int64_t ff_frequency_of(int bound, int64_t n, int64_t k) {
    return ff_bound_has_zeros(bound) ? k + 1 : ff_eigenmode_at(bound, n, k);
}

FF_INLINE int64_t ff_position_of(int bound, int64_t n, int64_t j) {
    if (bound == FF_BOUND_DCT2 || bound == FF_BOUND_DST2) return j % 2 ? n - 1 - j / 2 : j / 2;
    return ff_frequency_of(bound, n, j);
}

FF_INLINE ff_angle ff_phase_of(const ff_transform_job *job, int64_t frequency) {
    const int64_t n = job->size;
    if (job->bound == FF_BOUND_DCT1) return 0;
    if (ff_bound_has_zeros(job->bound)) return 0.5F;
    if (job->bound != FF_BOUND_DFT) return -0.5F * (ff_angle)frequency / (ff_angle)n;
    if (2 * frequency > n) return job->is_quadrature ? 1 : -0.5F;
    return job->is_quadrature && frequency > 0 && 2 * frequency < n ? 0.5F : 0;
}

/* One row of the pass before or after the FFT: a complex linear combination of two source rows. */
typedef struct {
    int64_t from[2];
    ff_real re[2], im[2];
} ff_twiddle;

FF_INLINE ff_twiddle ff_twiddle_of(const ff_transform_job *job, bool is_after_fft, int64_t row) {
    const int bound = job->bound;
    const int64_t n = job->size;
    ff_twiddle twiddle = {{0, 0}, {0, 0}, {0, 0}};
    if (is_after_fft == job->is_transposed) {
        const int64_t j = is_after_fft ? row : ff_voxel_at(bound, n, row);
        if (j < 0) return twiddle;
        twiddle.from[0] = twiddle.from[1] = is_after_fft ? ff_position_of(bound, n, j) : j;
        twiddle.re[0] = bound == FF_BOUND_DST2 && j % 2 ? -1 : 1;
        return twiddle;
    }
    const int64_t own = is_after_fft ? ff_frequency_of(bound, n, row) : row;
    FF_UNROLL
    for (int side = 0; side < 2; side++) {
        const int64_t frequency = side == 0 || own == 0 ? own : ff_fft_length(bound, n) - own;
        const int64_t from = is_after_fft ? frequency : ff_eigenmode_at(bound, n, frequency);
        if (from < 0) continue;
        const ff_angle phase = ff_phase_of(job, is_after_fft ? own : frequency);
        twiddle.from[side] = from;
        twiddle.re[side] = (ff_real)(0.5F * ff_sin_pi(0.5F + phase));
        twiddle.im[side] = (ff_real)((side == 0 ? 0.5F : -0.5F) * ff_sin_pi(phase));
    }
    return twiddle;
}

/* Two real lines as one complex line: row j is at[j * step] + i at[j * step + gap]. With a gap of 0
 * there is only the real part. */
typedef struct {
    ff_real *at;
    int64_t step, gap;
} ff_pair;

FF_INLINE ff_pair ff_pair_of_lines(const ff_transform_job *job, int64_t number) {
    const int64_t pairs = ff_ceil_div(job->count[2], 2), line = number % pairs * 2,
                  outer = number / pairs;
    const ff_pair pair = {(ff_real *)job->data + outer / job->count[1] * job->stride[0] +
                              outer % job->count[1] * job->stride[1] + line * job->stride[2],
                          job->step, line + 1 < job->count[2] ? job->stride[2] : 0};
    return pair;
}

FF_INLINE int64_t ff_transform_pairs(const ff_transform_job *job) {
    return job->count[0] * job->count[1] * ff_ceil_div(job->count[2], 2);
}

FF_INLINE void ff_twiddle_pair(const ff_twiddle *twiddle, ff_pair to, int64_t row, ff_pair from) {
    ff_real re = 0, im = 0;
    FF_UNROLL
    for (int side = 0; side < 2; side++) {
        const ff_real *z = from.at + twiddle->from[side] * from.step, x = z[0],
                      y = from.gap ? z[from.gap] : 0;
        re += twiddle->re[side] * x - twiddle->im[side] * y;
        im += twiddle->re[side] * y + twiddle->im[side] * x;
    }
    to.at[row * to.step] = re;
    if (to.gap) to.at[row * to.step + to.gap] = im;
}

#endif
