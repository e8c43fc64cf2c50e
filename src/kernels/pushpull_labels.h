/* pushpull: the label of one point, by a vote of its taps. Orders are 0 or 1. */
#ifndef FF_KERNELS_PUSHPULL_LABELS_H
#define FF_KERNELS_PUSHPULL_LABELS_H

#include "pushpull.h"

/* The bits of the label that wins. A tap that the boundary sets to 0 votes for 0. */
FF_INLINE uint64_t ff_vote(ff_leaf leaf, const ff_pushpull_job *job, const ff_taps *taps,
                           const void *field) {
    const int bytes = ff_type_bytes(job->field_type), voters = leaf.order == 0 ? 1 : 1 << leaf.ndim;
    const uint64_t sign = ff_sign_bit(job->field_type);
    uint64_t label[FF_MAX_VOTERS] = {0}, differences = 0;
    ff_real weight[FF_MAX_VOTERS] = {0}, score[FF_MAX_VOTERS] = {0}, best = 0;
    const ff_real one = 1;
    FF_UNROLL
    for (int v = 0; v < voters; v++) {
        const int i = v & 1, j = v >> 1 & 1, k = v >> 2;
        const bool exists = i < ff_tap_count(leaf, job, 0) && j < ff_tap_count(leaf, job, 1) &&
                            k < ff_tap_count(leaf, job, 2);
        if (exists) weight[v] = ff_tap_share(leaf.ndim, 0, taps, &one, i, j, k);
        if (exists && !ff_tap_is_void(leaf, taps, i, j, k))
            label[v] = ff_load_bits(field, bytes, ff_tap_offset(job, taps, i, j, k));
        if (exists) differences |= label[v] ^ label[0];
    }
    if (!differences) return label[0];

    FF_UNROLL
    for (int v = 0; v < voters; v++) {
        FF_UNROLL
        for (int other = v; other < voters;
             other++) /* a label's first voter gets its whole score */
            if (label[other] == label[v]) score[v] += weight[other];
        best = score[v] > best ? score[v] : best;
    }
    uint64_t least = UINT64_MAX;
    FF_UNROLL
    for (int v = 0; v < voters; v++)
        if (score[v] >= best - FF_VOTE_TOLERANCE && (label[v] ^ sign) < least)
            least = label[v] ^ sign;
    return least ^ sign;
}

/* The label of a point that is not kept. */
FF_INLINE uint64_t ff_fate_label(const ff_pushpull_job *job, ff_fate fate) {
    return fate == FF_POINT_DROPPED ? job->fill_label : 0;
}

FF_INLINE void ff_store_label(const ff_pushpull_job *job, ff_point point, ff_index channel,
                              uint64_t label) {
    ff_store_bits(job->values.data, ff_type_bytes(job->values_type),
                  ff_value_offset(job, 1, 0, point, channel, 0), label);
}

#endif
