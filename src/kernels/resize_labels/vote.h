/* resize_labels: the window of one sample, and the weighted majority vote of its voxels.
 *
 * A tie goes to the label of the first voxel, in the order of pushpull/labels.h: each axis lists
 * its voxels by their distance from the sample, the upper of two first, and the caller's last axis
 * runs fastest. */
#ifndef FF_KERNELS_RESIZE_LABELS_VOTE_H
#define FF_KERNELS_RESIZE_LABELS_VOTE_H

#include "kernels/dispatch/resize_labels_dispatch.h"

/* One axis of a window. The voxels between its ends have the weight `unit`. */
typedef struct {
    int64_t first, last, nearest;
    uint64_t first_weight, last_weight;
    bool is_above_centre; /* the sample is at or above the centre of the nearest voxel */
} ff_label_window;

/* Sample j is `part` units past the lower edge of voxel `cell`, and within the outer edges. */
FF_INLINE void ff_locate_sample(const ff_label_axis *axis, int64_t j, int64_t *cell,
                                int64_t *part) {
    const ff_resize_axis *grid = &axis->grid;
    if (grid->den) {
        const uint64_t units = (uint64_t)ff_max(2 * (grid->step * j + grid->start) + grid->den, 0);
        *cell = (int64_t)(units / (uint64_t)axis->unit);
        *part = (int64_t)units - *cell * axis->unit;
    } else {
        const double edge = ff_product(grid->scale, (double)j) + grid->shift + 0.5;
        const double x = edge < 0 ? 0 : edge < (double)grid->n ? edge : (double)grid->n;
        *cell = (int64_t)x;
        *part = (int64_t)(ff_product(x - (double)*cell, (double)axis->unit) + 0.5);
        if (*part == axis->unit) ++*cell, *part = 0;
    }
    if (*cell >= grid->n) *cell = grid->n, *part = 0;
}

FF_INLINE ff_label_window ff_label_window_of(const ff_label_axis *axis, int64_t j) {
    int64_t cell = 0, part = 0;
    ff_locate_sample(axis, j, &cell, &part);
    const int64_t unit = axis->unit, end = axis->grid.n - 1;
    const int64_t below = axis->radius_rest - part, above = axis->radius_rest + part;
    ff_label_window w = {cell - axis->radius_voxels - (below > 0),
                         cell + axis->radius_voxels + (above > unit) - (above == 0),
                         ff_min(cell, end),
                         (uint64_t)(below > 0 ? below : below + unit),
                         (uint64_t)(above > unit ? above - unit
                                    : above      ? above
                                                 : unit),
                         2 * part >= unit};
    if (w.first < 0) w.first = 0, w.first_weight = (uint64_t)unit;
    if (w.last > end) w.last = end, w.last_weight = (uint64_t)unit;
    if (w.first == w.last) w.first_weight = 1, w.last_weight = 0;
    return w;
}

FF_INLINE uint64_t ff_voxel_weight(const ff_label_axis *axis, const ff_label_window *w, int64_t k) {
    return k == w->first ? w->first_weight : k == w->last ? w->last_weight : (uint64_t)axis->unit;
}

/* One axis's term of a voxel's tie-break rank. The lowest rank wins. */
FF_INLINE uint64_t ff_voxel_rank(const ff_label_axis *axis, const ff_label_window *w, int64_t k) {
    const int64_t ahead = w->is_above_centre ? k - w->nearest : w->nearest - k;
    return (uint64_t)(ahead > 0 ? 2 * ahead - 1 : -2 * ahead) * axis->rank_step;
}

/* An axis of a window of one or two voxels, the nearer first. */
typedef struct {
    int64_t offset[2];
    uint64_t weight[2];
} ff_label_pair;

FF_INLINE ff_label_pair ff_label_pair_of(const ff_label_axis *axis, const ff_label_window *w) {
    const bool up = w->nearest != w->first;
    const ff_label_pair pair = {
        {w->nearest * axis->grid.in_stride, (up ? w->first : w->last) * axis->grid.in_stride},
        {up ? w->last_weight : w->first_weight, up ? w->first_weight : w->last_weight}};
    return pair;
}

typedef struct {
    uint64_t label;
    bool is_unanimous;
} ff_label_result;

/* The pairs are in the caller's axis order, so the voters are in tie-break order. */
FF_INLINE ff_label_result ff_vote_in_pairs(int bytes, const void *in, const ff_label_pair *pair) {
    enum { VOTERS = 1 << FF_MAX_DIM };
    uint64_t label[VOTERS], weight[VOTERS], differences = 0, best = 0, others = 0;
    FF_UNROLL_FULLY
    for (int v = 0; v < VOTERS; v++) {
        label[v] = ff_load_bits(
            in, bytes, pair[0].offset[v >> 2] + pair[1].offset[v >> 1 & 1] + pair[2].offset[v & 1]);
        differences |= label[v] ^ label[0];
    }
    ff_label_result result = {label[0], !differences};
    if (!differences) return result;
    FF_UNROLL_FULLY
    for (int v = 0; v < VOTERS; v++) {
        weight[v] = pair[0].weight[v >> 2] * pair[1].weight[v >> 1 & 1] * pair[2].weight[v & 1];
        best += weight[v] & -(uint64_t)(label[v] == label[0]);
        others += weight[v];
    }
    if (best >= others - best) return result;
    FF_UNROLL_FULLY
    for (int v = 1; v < VOTERS - 1; v++) {
        uint64_t score = weight[v]; /* a label's first voter gets its whole score */
        FF_UNROLL_FULLY
        for (int other = v + 1; other < VOTERS; other++)
            score += weight[other] & -(uint64_t)(label[other] == label[v]);
        result.label = score > best ? label[v] : result.label;
        best = score > best ? score : best;
    }
    return result;
}

/* A window of any size. Its labels are read as keys, in which the nearest voxel's label is 0. */
typedef struct {
    const ff_label_axis *axis;
    const void *in;
    ff_label_window window[FF_MAX_DIM];
    uint64_t nearest_label;
} ff_label_box;

FF_INLINE uint64_t ff_box_label(int bytes, const ff_label_box *box, int64_t i, int64_t j,
                                int64_t k) {
    const ff_label_axis *axis = box->axis;
    return ff_load_bits(box->in, bytes,
                        i * axis[0].grid.in_stride + j * axis[1].grid.in_stride +
                            k * axis[2].grid.in_stride);
}

/* Sets nearest_label, once the windows are set. */
FF_INLINE void ff_read_nearest(int bytes, ff_label_box *box) {
    const ff_label_window *w = box->window;
    box->nearest_label = ff_box_label(bytes, box, w[0].nearest, w[1].nearest, w[2].nearest);
}

FF_INLINE uint64_t ff_box_weight(const ff_label_box *box) {
    uint64_t product = 1;
    FF_UNROLL
    for (int d = 0; d < FF_MAX_DIM; d++) {
        const ff_label_window *w = &box->window[d];
        product *= w->first_weight + w->last_weight +
                   (uint64_t)(ff_max(w->last - w->first - 1, 0) * box->axis[d].unit);
    }
    return product;
}

/* The votes for one key. Its priority is the complement of its first voxel's rank, so that all
 * zeros is no vote. The type is the one that CUDA's atomics take. */
typedef struct {
    unsigned long long key, weight, priority;
} ff_tally;

FF_INLINE ff_tally ff_voxel_tally(int bytes, const ff_label_box *box, int64_t i, int64_t j,
                                  int64_t k) {
    const ff_label_axis *axis = box->axis;
    const ff_label_window *w = box->window;
    const ff_tally tally = {
        ff_box_label(bytes, box, i, j, k) ^ box->nearest_label,
        ff_voxel_weight(&axis[0], &w[0], i) * ff_voxel_weight(&axis[1], &w[1], j) *
            ff_voxel_weight(&axis[2], &w[2], k),
        ~(ff_voxel_rank(&axis[0], &w[0], i) + ff_voxel_rank(&axis[1], &w[1], j) +
          ff_voxel_rank(&axis[2], &w[2], k))};
    return tally;
}

FF_INLINE void ff_add_tally(ff_tally *sum, ff_tally more) {
    sum->weight += more.weight;
    sum->priority = more.priority > sum->priority ? more.priority : sum->priority;
}

FF_INLINE void ff_keep_winner(ff_tally *best, ff_tally other) {
    if (other.weight > best->weight ||
        (other.weight == best->weight && other.priority > best->priority))
        *best = other;
}

/* The tally of the nearest voxel's label. With half of the weight it wins, which is the common
 * case. */
FF_INLINE ff_tally ff_tally_nearest(int bytes, const ff_label_box *box) {
    const ff_label_axis *axis = box->axis;
    const ff_label_window *w = box->window;
    ff_tally tally = {0, 0, UINT64_MAX};
    FF_NO_UNROLL
    for (int64_t i = w[0].first; i <= w[0].last; i++) {
        uint64_t plane = 0;
        FF_NO_UNROLL
        for (int64_t j = w[1].first; j <= w[1].last; j++) {
            uint64_t inner = 0;
            FF_NO_UNROLL
            for (int64_t k = w[2].first + 1; k < w[2].last; k++)
                inner += ff_box_label(bytes, box, i, j, k) == box->nearest_label;
            const uint64_t first = ff_box_label(bytes, box, i, j, w[2].first) == box->nearest_label,
                           last = ff_box_label(bytes, box, i, j, w[2].last) == box->nearest_label;
            plane += ff_voxel_weight(&axis[1], &w[1], j) *
                     (first * w[2].first_weight + inner * (uint64_t)axis[2].unit +
                      last * w[2].last_weight);
        }
        tally.weight += ff_voxel_weight(&axis[0], &w[0], i) * plane;
    }
    return tally;
}

/* Other keys are tallied in a hash table of 2^bits slots, which is never over half full. If they
 * do not fit, their hashes split them into partitions, which take a pass each. A table has a slot
 * for every 16 voxels of a large window, so about 64 partitions hold any number of labels. */
static inline int ff_tally_table_bits(const ff_resize_labels_job *job) {
    const int64_t volume = ff_window_volume(job);
    const int64_t slots = ff_max(ff_min(2 * volume, 1 << 14), volume / 16);
    int bits = 1;
    while ((int64_t)1 << bits < slots && bits <= 8 * job->bytes) bits++;
    return bits;
}

/* A bijection, so that splitting ends. The high bits choose a slot, and the low bits a partition.
 */
FF_INLINE uint64_t ff_hash_key(uint64_t key) {
    key *= UINT64_C(0x9e3779b97f4a7c15);
    key = (key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return key ^ key >> 32;
}

/* The offsets of one iteration of the job's two loops. */
FF_INLINE ff_resize_loop ff_item_offsets(const ff_resize_labels_job *job, int64_t item) {
    const ff_resize_loop *loop = job->loop;
    const int64_t outer = item / loop[1].size, inner = item - outer * loop[1].size;
    const ff_resize_loop offsets = {1, outer * loop[0].in_stride + inner * loop[1].in_stride,
                                    outer * loop[0].out_stride + inner * loop[1].out_stride};
    return offsets;
}

#endif
