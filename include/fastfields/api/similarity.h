/* similarity: how well two images agree, with its derivatives. Larger is better.
 *
 * a and b are (*batch, *spatial, channel). Each channel of a is compared with the same one of b,
 * and `value` (*batch) is the mean over channels. `weight` is NULL, or has one channel or as many
 * as the images. Only its ratios matter. Where it is all 0, the measure and its derivatives are 0.
 * A negative or non-finite weight gives NaN, as does a non-finite voxel whose weight is not 0.
 *
 * The inputs' batch axes broadcast, and an output has them all. All tensors of a call are float32,
 * or all float64.
 */
#ifndef FF_API_SIMILARITY_H
#define FF_API_SIMILARITY_H

#include "../core/bound.h"
#include "../core/context.h"

#define FF_MAX_WINDOW 4095
#define FF_MAX_BOX_VOXELS (1 << 24)
#define FF_MIN_BINS 4
#define FF_MAX_BINS 256
#define FF_MI_TABLE_SIZE(bins) ((bins) * (bins) + 15)

FF_BEGIN_C

typedef struct ff_similarity_options {
    uint64_t size;
    int32_t ndim; /* 1 to FF_MAX_DIM */

    /* ff_lncc's */
    int32_t window[FF_MAX_DIM]; /* odd, and within the two limits above */
    int32_t bound[FF_MAX_DIM];  /* an ff_bound, which extends both images */
    int32_t eps_is_absolute;    /* zero: eps is ignored, and each variance gets a floor instead */
    double eps;                 /* finite, and 0 or more */

    /* ff_mutual_information's */
    int32_t bins;         /* FF_MIN_BINS to FF_MAX_BINS */
    int32_t normalised;   /* nonzero: (H(a) + H(b)) / H(a, b) */
    int32_t has_range[2]; /* for a and b; zero: that of the voxels whose weight is not 0 */
    double range[2][2];   /* the lowest and highest intensity of each; others are clamped */
} ff_similarity_options;

static inline ff_similarity_options ff_similarity_options_make(int ndim) {
    const int32_t b = FF_BOUND_DCT2;
    ff_similarity_options options = {
        sizeof(ff_similarity_options), ndim, {9, 9, 9}, {b, b, b}, 0, 0, 32, 0, {0}, {{0}}};
    return options;
}

/* Local normalised cross-correlation: the weighted mean, over the boxes centred on each voxel, of
 * cov^2 / (var_a var_b + eps). Unless eps is absolute it is 0, and 1e-7 of each image's weighted
 * variance is added to that of each box. A non-finite voxel of weight 0 is left out of every box.
 *
 * d_a and d_b (*batch, *spatial, channel) get the gradients of each item's value. Either may be
 * NULL. */
FF_API ff_status ff_lncc(ff_context *ctx, const DLTensor *value, const DLTensor *d_a,
                         const DLTensor *d_b, const DLTensor *a, const DLTensor *b,
                         const DLTensor *weight, const ff_similarity_options *options);

/* Mutual information in nats, from a joint histogram with cubic B-spline Parzen windows on both
 * images. The arguments are as in ff_lncc. The gradients include the derivative by a range that
 * comes from the data, which the voxels at each of its ends share equally. */
FF_API ff_status ff_mutual_information(ff_context *ctx, const DLTensor *value, const DLTensor *d_a,
                                       const DLTensor *d_b, const DLTensor *a, const DLTensor *b,
                                       const DLTensor *weight,
                                       const ff_similarity_options *options);

/* The same in two steps, for a backward pass that need not count the histogram again. `table` is
 * (*batch, channel, FF_MI_TABLE_SIZE(bins)) in C order, and what it holds is private. d_value
 * (*batch) multiplies the gradients, and the arguments after it are those of the first step. */
FF_API ff_status ff_mutual_information_forward(ff_context *ctx, const DLTensor *value,
                                               const DLTensor *table, const DLTensor *a,
                                               const DLTensor *b, const DLTensor *weight,
                                               const ff_similarity_options *options);
FF_API ff_status ff_mutual_information_backward(ff_context *ctx, const DLTensor *d_a,
                                                const DLTensor *d_b, const DLTensor *d_value,
                                                const DLTensor *table, const DLTensor *a,
                                                const DLTensor *b, const DLTensor *weight,
                                                const ff_similarity_options *options);

/* The value, and the Gauss-Newton system of a registration that moves b onto a. For a small
 * displacement u in voxels, with b sampled at p + u(p), the value is about
 *
 *     value + sum over p of (gradient . u - u . hessian u / 2).
 *
 * gradient is (*batch, *spatial, ndim). hessian (*batch, *spatial, ndim (ndim + 1) / 2) is positive
 * semidefinite, and packed as in posdef.h, so ff_solve takes both as they are. b's slope is a
 * central difference, one-sided at a face or beside a voxel that is not finite. A relative eps, and
 * a range that comes from the data, are held fixed. */
FF_API ff_status ff_lncc_gauss_newton(ff_context *ctx, const DLTensor *value,
                                      const DLTensor *gradient, const DLTensor *hessian,
                                      const DLTensor *a, const DLTensor *b, const DLTensor *weight,
                                      const ff_similarity_options *options);
FF_API ff_status ff_mutual_information_gauss_newton(ff_context *ctx, const DLTensor *value,
                                                    const DLTensor *gradient,
                                                    const DLTensor *hessian, const DLTensor *a,
                                                    const DLTensor *b, const DLTensor *weight,
                                                    const ff_similarity_options *options);

FF_END_C

#endif
