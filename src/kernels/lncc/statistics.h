/* What is known of a whole image pair before its boxes are computed.
 *
 * A first scan finds its range, which sets the *normalised* units: each image is shifted and scaled
 * by a power of two, so that no product overflows or underflows. A second scan, in those units,
 * finds its spread: the total weight, means and variances. */
#ifndef FF_KERNELS_LNCC_STATISTICS_H
#define FF_KERNELS_LNCC_STATISTICS_H

#include "kernels/common/bound.h"
#include "kernels/dispatch/lncc_dispatch.h"
#include "kernels/similarity/gauss_newton.h"
#include "moments.h"

/* The floor of a box's variance, over that of its image. It is about the noise of 12-bit data. */
#define FF_LNCC_FLOOR 1e-7

/* No normalised voxel is larger, so that a product of two variances is finite. */
#define FF_LNCC_LIMIT (FF_REAL_BITS == 32 ? 0x1p30 : 0x1p250)

/* A range is a list of maxima. The first three have one for each side. HIGH and MINUS_LOW are over
 * the voxels whose weight is not 0, and MAGNITUDE is over all that are finite. */
enum { FF_RANGE_HIGH = 0, FF_RANGE_MINUS_LOW = 2, FF_RANGE_MAGNITUDE = 4, FF_RANGE_WEIGHT = 6 };
enum { FF_RANGE_IS_INVALID = 7, FF_RANGE_HAS_HOLES, FF_RANGE_SIZE };

/* Counted moments with the weights as counts, in float64. */
typedef struct {
    double weight, mean[2], square[2];
} ff_lncc_spread;

/* Weighted sums over boxes: of their values, and of minus their derivatives by each floor. */
typedef struct {
    double value, by_floor[2];
} ff_lncc_totals;

typedef struct {
    double scale[2], offset[2], weight_scale; /* normalised = scale * x + offset */
    bool is_invalid, has_holes;
    bool needs_taming; /* see ff_tame_voxel */
    ff_lncc_spread spread;
    ff_lncc_totals totals;
} ff_lncc_statistics;

/* The result of some of an image's voxels or boxes. */
typedef union {
    double range[FF_RANGE_SIZE];
    ff_lncc_spread spread;
    ff_lncc_totals totals;
} ff_lncc_partial;

/* 1 where either is not finite, and otherwise 0. */
FF_INLINE ff_lanes ff_is_hole(ff_lanes a, ff_lanes b) {
    return ff_if_finite(ff_lanes_madd(a, ff_lanes_of(0), b), ff_lanes_of(0), ff_lanes_of(1));
}

/* Every maximum starts at minus infinity. */
FF_INLINE void ff_widen_range(bool has_weight, ff_lanes range[FF_RANGE_SIZE], ff_lanes a,
                              ff_lanes b, ff_lanes weight) {
    const ff_lanes zero = ff_lanes_of(0), one = ff_lanes_of(1);
    ff_lanes is_invalid = ff_is_hole(a, b);
    FF_UNROLL
    for (int side = 0; side < 2; side++) {
        ff_lanes x = side == 0 ? a : b, *own = range + side;
        if (has_weight) {
            own[FF_RANGE_MAGNITUDE] =
                ff_lanes_max(ff_lanes_madd(x, zero, ff_lanes_max(x, -x)), own[FF_RANGE_MAGNITUDE]);
            x = ff_lanes_choose(weight, zero, x, ff_lanes_of(NAN));
        }
        own[FF_RANGE_HIGH] = ff_lanes_max(x, own[FF_RANGE_HIGH]);
        own[FF_RANGE_MINUS_LOW] = ff_lanes_max(-x, own[FF_RANGE_MINUS_LOW]);
    }
    if (has_weight) {
        range[FF_RANGE_WEIGHT] = ff_lanes_max(weight, range[FF_RANGE_WEIGHT]);
        range[FF_RANGE_HAS_HOLES] = ff_lanes_max(is_invalid, range[FF_RANGE_HAS_HOLES]);
        is_invalid = ff_if_finite(weight, ff_lanes_if_greater(weight, zero, is_invalid), one) +
                     ff_lanes_if_greater(zero, weight, one);
    }
    range[FF_RANGE_IS_INVALID] = ff_lanes_max(is_invalid, range[FF_RANGE_IS_INVALID]);
}

/* The shift is the point of the range nearest to 0, so it costs no voxel any bits. Voxels of weight
 * 0 may be junk, and so have only a limited say in the scale. */
FF_INLINE ff_lncc_statistics ff_lncc_normalisation(const ff_lncc_job *job,
                                                   const double range[FF_RANGE_SIZE]) {
    const int64_t *size = job->pair.size;
    const bool negates = ff_bound_negates(job->bound[0]) || ff_bound_negates(job->bound[1]) ||
                         ff_bound_negates(job->bound[2]);
    ff_lncc_statistics s = {{1, 1},     {0, 0}, 1, false, false, false, {0, {0, 0}, {0, 0}},
                            {0, {0, 0}}};
    s.is_invalid = range[FF_RANGE_IS_INVALID] > 0;
    s.needs_taming = s.has_holes = range[FF_RANGE_HAS_HOLES] > 0;
    s.weight_scale = ff_scale_for(FF_REAL_BITS, range[FF_RANGE_WEIGHT], 0);
    if (!ff_lncc_needs_spread(job)) s.spread.weight = (double)(size[0] * size[1] * size[2]);
    FF_UNROLL
    for (int side = 0; side < 2; side++) {
        const double low = -range[FF_RANGE_MINUS_LOW + side], high = range[FF_RANGE_HIGH + side];
        const double weighted = fmax(-low, high), any = range[FF_RANGE_MAGNITUDE + side];
        const double largest = weighted > 0 ? fmax(weighted, fmin(any, 1024 * weighted)) : any;
        s.scale[side] = ff_scale_for(FF_REAL_BITS, largest, 12);
        if (!negates && !s.is_invalid && low <= high)
            s.offset[side] = -s.scale[side] * fmin(fmax(0.0, low), high);
        s.needs_taming |= any * s.scale[side] > FF_LNCC_LIMIT / 2;
    }
    return s;
}

FF_INLINE ff_lncc_spread ff_merge_spreads(ff_lncc_spread x, ff_lncc_spread y) {
    if (!(y.weight > 0)) return x;
    const double fraction = y.weight / (x.weight + y.weight);
    FF_UNROLL
    for (int side = 0; side < 2; side++) {
        const double step = y.mean[side] - x.mean[side];
        x.mean[side] += fraction * step;
        x.square[side] += y.square[side] + x.weight * fraction * step * step;
    }
    x.weight += y.weight;
    return x;
}

FF_INLINE void ff_add_totals(ff_lncc_totals *totals, ff_lncc_totals more) {
    totals->value += more.value;
    totals->by_floor[0] += more.by_floor[0];
    totals->by_floor[1] += more.by_floor[1];
}

/* The statistics as the kernels use them. */
typedef struct {
    ff_real scale[2], offset[2], weight_scale;
    ff_real floor[2], eps, inverse_box;
    ff_real gain;                   /* from sums over boxes to derivatives, in normalised units */
    ff_real mean[2], floor_gain[2]; /* for the gradient through the floors */
    bool has_holes, needs_taming;
} ff_lncc_constants;

/* The floors are never 0, so that flat boxes need no case of their own. */
FF_INLINE ff_lncc_constants ff_lncc_constants_of(const ff_lncc_job *job,
                                                 const ff_lncc_statistics *s) {
    const double inverse_weight = s->spread.weight > 0 ? 1 / s->spread.weight : 0;
    const double floor = job->has_floors ? FF_LNCC_FLOOR * inverse_weight : 0;
    const double gain = s->is_invalid ? NAN : 2 * inverse_weight / (double)job->pair.channels;
    const int box = (2 * job->radius[0] + 1) * (2 * job->radius[1] + 1) * (2 * job->radius[2] + 1);
    ff_lncc_constants c;
    FF_UNROLL
    for (int side = 0; side < 2; side++) {
        c.scale[side] = (ff_real)s->scale[side];
        c.offset[side] = (ff_real)s->offset[side];
        c.floor[side] =
            (ff_real)(floor * s->spread.square[side] + (FF_REAL_BITS == 32 ? 0x1p-50 : 0x1p-400));
        c.mean[side] = (ff_real)s->spread.mean[side];
        c.floor_gain[side] = (ff_real)(-gain * floor * s->totals.by_floor[side]);
    }
    c.weight_scale = (ff_real)s->weight_scale;
    c.eps = (ff_real)(job->eps * s->scale[0] * s->scale[1] * s->scale[0] * s->scale[1]);
    c.inverse_box = (ff_real)(1.0 / box);
    c.gain = (ff_real)gain;
    c.has_holes = s->has_holes;
    c.needs_taming = s->needs_taming;
    return c;
}

FF_INLINE double ff_lncc_value(const ff_lncc_statistics *s) {
    return s->is_invalid ? NAN : s->spread.weight > 0 ? s->totals.value / s->spread.weight : 0;
}

FF_INLINE ff_lanes ff_normalise(const ff_lncc_constants *c, int side, ff_lanes x) {
    return ff_lanes_madd(x, ff_lanes_of(c->scale[side]), ff_lanes_of(c->offset[side]));
}

/* A normalised voxel of weight 0 may be a hole, which gets a count of 0, or so large that it must
 * be clamped. */
FF_INLINE ff_moments ff_tame_voxel(ff_lanes a, ff_lanes b) {
    const ff_lanes limit = ff_lanes_of((ff_real)FF_LNCC_LIMIT);
    const ff_lanes count = 1 - ff_is_hole(a, b);
    return ff_moments_of(count * ff_lanes_min(ff_lanes_max(a, -limit), limit),
                         count * ff_lanes_min(ff_lanes_max(b, -limit), limit), count);
}

/* A voxel as a set whose count is its weight. */
FF_INLINE ff_moments ff_weighted_voxel(const ff_lncc_constants *c, ff_lanes a, ff_lanes b,
                                       ff_lanes weight) {
    const ff_lanes zero = ff_lanes_of(0);
    return ff_moments_of(ff_lanes_if_greater(weight, zero, ff_normalise(c, 0, a)),
                         ff_lanes_if_greater(weight, zero, ff_normalise(c, 1, b)),
                         c->weight_scale * weight);
}

/* The part of the gradient at voxel x that comes through its image's floor. */
FF_INLINE ff_lanes ff_floor_gradient(const ff_lncc_constants *c, int side, ff_lanes x,
                                     ff_lanes weight) {
    const ff_lanes deviation = ff_normalise(c, side, x) - c->mean[side];
    return ff_lanes_if_greater(weight, ff_lanes_of(0),
                               c->floor_gain[side] * deviation * (c->weight_scale * weight) *
                                   c->scale[side]);
}

#endif
