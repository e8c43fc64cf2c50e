/* pushpull: the label at one point, by a weighted vote of its taps. Orders are 0 or 1.
 *
 * A voter is a tap with its label. A tie goes to the label of the first voter, where each axis
 * lists its nearer tap first and the caller's last axis runs fastest. */
#ifndef FF_KERNELS_PUSHPULL_LABELS_H
#define FF_KERNELS_PUSHPULL_LABELS_H

#include "taps.h"

FF_INLINE float ff_round_half_up(float u) {
    return u >= FF_NEAR_HALF && u < FF_PAST_HALF ? FF_PAST_HALF : u;
}

typedef struct {
    float upper; /* the weight of the second tap */
    int component;
} ff_voter_axis;

/* Bit a of a voter's number chooses between the two taps of axis[a]. */
typedef struct {
    uint64_t label[FF_MAX_VOTERS];
    ff_voter_axis axis[FF_MAX_DIM];
} ff_voters;

FF_INLINE void ff_swap_voters(ff_voters *voters, int v, int w) {
    const uint64_t label = voters->label[v];
    voters->label[v] = voters->label[w];
    voters->label[w] = label;
}

/* Swaps axes a and a + 1, if that moves the caller's later axis to the lower bit. */
FF_INLINE void ff_sort_voter_axes(int ndim, int a, ff_voters *voters) {
    const int count = 1 << ndim;
    if (a + 1 >= ndim || voters->axis[a].component > voters->axis[a + 1].component) return;
    const ff_voter_axis axis = voters->axis[a];
    voters->axis[a] = voters->axis[a + 1];
    voters->axis[a + 1] = axis;
    FF_UNROLL_FULLY
    for (int v = 0; v < count; v++)
        if ((v >> a & 3) == 1) ff_swap_voters(voters, v, v ^ 3 << a);
}

/* Sorts the voters into tie-breaking order, and computes their weights. That order does not depend
 * on the layout, so neither does any rounding. */
FF_INLINE void ff_rank_voters(int ndim, ff_voters *voters, float *weight) {
    ff_sort_voter_axes(ndim, 0, voters);
    ff_sort_voter_axes(ndim, 1, voters);
    if (ndim == 3) ff_sort_voter_axes(ndim, 0, voters);
    const int count = 1 << ndim;
    weight[0] = 1;
    FF_UNROLL
    for (int a = 0; a < ndim; a++) {
        const int bit = 1 << a;
        const float upper = ff_round_half_up(voters->axis[a].upper);
        const bool swaps = upper > 0.5F;
        const float nearer = swaps ? upper : 1 - upper;
        FF_UNROLL_FULLY
        for (int v = 0; v < count; v++)
            if (swaps && !(v & bit)) ff_swap_voters(voters, v, v | bit);
        FF_UNROLL
        for (int v = 0; v < bit; v++) {
            weight[v | bit] = ff_float_product(weight[v], 1 - nearer);
            weight[v] = ff_float_product(weight[v], nearer);
        }
    }
}

/* The first of the labels whose scores are tied with the best. */
FF_INLINE uint64_t ff_first_winner(int count, const uint64_t *label, const float *weight) {
    uint64_t winner = label[0];
    float best = 0;
    FF_UNROLL_FULLY
    for (int v = count - 2; v >= 0; v--) { /* the last has the least weight: it cannot win alone */
        float score = weight[v];           /* complete only for a label's first voter */
        FF_UNROLL_FULLY
        for (int other = v + 1; other < count; other++)
            if (label[other] == label[v]) score += weight[other];
        if (score >= best - FF_VOTE_TOLERANCE) winner = label[v];
        best = score > best ? score : best;
    }
    return winner;
}

/* Returns the bits in which any label differs from the first. */
FF_INLINE uint64_t ff_load_voters(ff_leaf leaf, int ndim, int bytes, const ff_pushpull_job *job,
                                  const ff_taps *taps, const void *field, uint64_t *label) {
    const int count = 1 << ndim;
    uint64_t differences = 0;
    FF_UNROLL_FULLY
    for (int v = 0; v < count; v++) {
        const int bits = v << (FF_MAX_DIM - ndim), i = bits >> 2, j = bits >> 1 & 1, k = bits & 1;
        const bool exists = i < ff_tap_count(leaf, job, 0) && j < ff_tap_count(leaf, job, 1) &&
                            k < ff_tap_count(leaf, job, 2);
        if (exists && !ff_tap_is_outside(leaf, taps, i, j, k))
            label[v] = ff_load_bits(field, bytes, ff_tap_offset(job, taps, i, j, k));
        if (exists) differences |= label[v] ^ label[0];
    }
    return differences;
}

/* The bits of the label that wins. A tap that the boundary sets to 0 votes for 0. */
FF_INLINE uint64_t ff_vote(ff_leaf leaf, const ff_pushpull_job *job, const ff_taps *taps,
                           const void *field) {
    const int bytes = ff_type_bytes(job->field_type);
    const int ndim = leaf.order == 0 ? 0 : (int)ff_min(leaf.ndim, FF_MAX_DIM);
    ff_voters voters = {{0}, {{0, 0}}};
    uint64_t differences = 0;
    if (leaf.bound == FF_BOUND_NONE) { /* the common case: specialised for each size */
        FF_UNROLL
        for (int size = 1; size <= 8; size *= 2)
            if (bytes == size)
                differences = ff_load_voters(leaf, ndim, size, job, taps, field, voters.label);
    } else {
        differences = ff_load_voters(leaf, ndim, bytes, job, taps, field, voters.label);
    }
    if (!differences) return voters.label[0];

    FF_UNROLL
    for (int d = 0; d < ndim; d++) {
        /* Taps that fold onto one voxel cast a single vote, as they do in the SIMD code. */
        const bool has_two =
            ff_tap_count(leaf, job, d) == 2 &&
            (leaf.bound == FF_BOUND_NONE || taps->index[d][0] != taps->index[d][1]);
        voters.axis[ndim - 1 - d].upper = has_two ? (float)taps->weight[d][0][1] : 0;
        voters.axis[ndim - 1 - d].component = job->axis[d].component;
    }
    float weight[FF_MAX_VOTERS] = {0};
    ff_rank_voters(ndim, &voters, weight);
    return ff_first_winner(1 << ndim, voters.label, weight);
}

/* The label of a point that is not kept. */
FF_INLINE uint64_t ff_fill_label(const ff_pushpull_job *job, ff_point_status status) {
    return status == FF_POINT_DROPPED ? job->fill_label : 0;
}

FF_INLINE void ff_store_label(const ff_pushpull_job *job, ff_point point, ff_index channel,
                              uint64_t label) {
    ff_store_bits(job->values.data, ff_type_bytes(job->values_type),
                  ff_value_offset(job, 1, 0, point, channel, 0), label);
}

#endif
