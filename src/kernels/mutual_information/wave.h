/* How both back ends cut up a job, and what passes between its stages.
 *
 * A slot is one channel of one item, and has a histogram of its own. A wave is as many slots as are
 * in the workspace at once. Each slot's voxels are cut into parts, whose number depends only on the
 * images' size and whose results are merged in order, so the thread count changes no sum.
 *
 *     stage           for each   gives
 *     scan            part       the extent of the intensities and weights
 *     place bins      slot       the map from intensities to bins
 *     count           part       the joint histogram
 *     summarise       slot       the value, and a table of its derivative by each count
 *     average         item       the mean over channels
 *     transfer        slot       a copy of the slot and its table in the caller's table, if any
 *     differentiate   part       d_a and d_b, or the Gauss-Newton system, with the ranges fixed
 *     correct ends    part       what the lowest and highest voxels add by moving the range
 *
 * A backward job starts at the transfer, which it does in reverse.
 */
#ifndef FF_KERNELS_MUTUAL_INFORMATION_WAVE_H
#define FF_KERNELS_MUTUAL_INFORMATION_WAVE_H

#include "kernels/dispatch/mutual_information_dispatch.h"

enum { FF_MI_TAPS = 4, FF_MI_LOW = 0, FF_MI_HIGH = 1 };

/* Over the voxels whose weight is not 0. Anything that makes the result NaN sets `heaviest` to
 * infinity. */
typedef struct {
    double ends[2][2], heaviest; /* by image, and then FF_MI_LOW or FF_MI_HIGH */
} ff_mi_extent;

/* For one end of one image's range: minus the derivative by it, times the number of cells, and how
 * many voxels are at it. */
typedef struct {
    double pull, ties;
} ff_mi_end;

typedef struct {
    ff_mi_extent extent;
    ff_mi_end ends[2][2];
} ff_mi_part;

/* Intensity x is at (x unit - origin) scale + shift, in bins. The range starts at 1, so no fraction
 * is small enough for its cube to be subnormal. `unit` is a power of two that keeps the rest from
 * overflowing. A flat image has a scale of 0. */
typedef struct {
    double unit, origin, scale, shift, ends[2];
} ff_mi_axis;

typedef struct {
    ff_mi_axis axis[2];
    double weight_unit; /* brings the heaviest weight below 2, or is 0 with nothing to count */
    double value;
    double gain; /* of the table */
} ff_mi_slot;

typedef struct {
    ff_mi_job job;
    int64_t voxels, parts, part_voxels;
    int64_t max_items, max_channels;
    int64_t first_item, items, first_channel, channels;

    ff_mi_slot *slot;
    ff_mi_part *part;
    double *total; /* for each item, the sum over the channels so far */
    char *tables, *histograms;
    int64_t table_bytes, histogram_bytes; /* of a slot */
} ff_mi_wave;

/* A cell lies between two knots, where the same four bins have weight. */
FF_INLINE int ff_mi_cells(const ff_mi_job *job) {
    return job->bins - (FF_MI_TAPS - 1);
}

FF_INLINE const ff_operand *ff_mi_output(const ff_mi_job *job, int image) {
    return image == 0 ? &job->joined.d_a : &job->joined.d_b;
}

FF_INLINE bool ff_mi_has_derivatives(const ff_mi_job *job) {
    return job->pair.d_a.data || job->pair.d_b.data || job->pair.gradient.data;
}

/* Whether this image has a gradient that goes through its own range. */
FF_INLINE bool ff_mi_moves_range(const ff_mi_job *job, int image) {
    return ff_mi_output(job, image)->data && !job->has_range[image];
}

/* bins x bins of ff_real, with a row for each bin of a. */
FF_INLINE void *ff_mi_table(const ff_mi_wave *wave, int64_t slot) {
    return wave->tables + slot * wave->table_bytes;
}

/* The voxels [begin, end) of one part. */
typedef struct {
    int64_t slot, item, channel, begin, end;
    ff_mi_part *part;
} ff_mi_task;

/* `item` and `channel` count from the wave's first. */
FF_INLINE ff_mi_task ff_mi_task_of(const ff_mi_wave *wave, int64_t item, int64_t channel,
                                   int64_t part) {
    const int64_t slot = item * wave->channels + channel, begin = part * wave->part_voxels;
    const ff_mi_task task = {slot,
                             wave->first_item + item,
                             wave->first_channel + channel,
                             begin,
                             ff_min(begin + wave->part_voxels, wave->voxels),
                             &wave->part[slot * wave->parts + part]};
    return task;
}

FF_INLINE void ff_mi_unravel(const ff_image_pair *pair, int64_t voxel, ff_index at[3]) {
    const int64_t row = voxel < pair->size[2] ? 0 : voxel / pair->size[2];
    const int64_t plane = row < pair->size[1] ? 0 : row / pair->size[1];
    at[0] = (ff_index)plane;
    at[1] = (ff_index)(row - plane * pair->size[1]);
    at[2] = (ff_index)(voxel - row * pair->size[2]);
}

FF_INLINE ff_real *ff_mi_element(const ff_operand *operand, const ff_mi_task *task,
                                 const ff_index at[3]) {
    const ff_index channel = (ff_index)task->channel * (ff_index)operand->channel_stride;
    return ff_operand_at(operand, (ff_index)task->item, at) + channel;
}

/* Whether any of a task's voxels needs its gradient corrected. */
FF_INLINE bool ff_mi_has_ties(const ff_mi_job *job, const ff_mi_task *task, int image) {
    const ff_mi_end *ends = task->part->ends[image];
    return ff_mi_moves_range(job, image) && ends[FF_MI_LOW].ties + ends[FF_MI_HIGH].ties > 0;
}

/* The voxels at an end share its derivative equally. `end` is the sum over the slot. */
FF_INLINE double ff_mi_correction(const ff_mi_job *job, ff_mi_end end) {
    return -end.pull / (ff_mi_cells(job) * fmax(end.ties, 1.0));
}

FF_INLINE void ff_mi_average(const ff_mi_wave *wave, int64_t item) {
    const ff_image_pair *pair = &wave->job.pair;
    double total = wave->first_channel > 0 ? wave->total[item] : 0;
    for (int64_t c = 0; c < wave->channels; c++)
        total += wave->slot[item * wave->channels + c].value;
    wave->total[item] = total;
    ff_store_float(pair->value.data, pair->real_bits,
                   (ff_index)((wave->first_item + item) * pair->value.item_stride),
                   total / (double)pair->channels, false);
}

/* Copies every `step`-th of a slot's numbers, from `first`. The job's type holds them all. */
FF_INLINE void ff_mi_transfer(const ff_mi_wave *wave, int64_t slot, int first, int step) {
    const ff_mi_job *job = &wave->job;
    const int bits = job->pair.real_bits, entries = job->bins * job->bins;
    const int64_t before = wave->first_item * job->pair.channels + wave->first_channel + slot;
    void *saved = (char *)job->saved + before * FF_MI_TABLE_SIZE(job->bins) * (bits / 8);
    void *to = job->is_backward ? ff_mi_table(wave, slot) : saved;
    const void *from = job->is_backward ? saved : ff_mi_table(wave, slot);
    for (int i = first; i < entries; i += step)
        ff_store_float(to, bits, i, ff_load_float(from, bits, i), false);

    ff_mi_slot *own = &wave->slot[slot];
    const int64_t d_value =
        (wave->first_item + slot / wave->channels) * job->pair.value.item_stride;
    for (int i = first; i < FF_MI_TABLE_SIZE(0); i += step) {
        double *member = (double *)((char *)own + i * sizeof(double));
        if (!job->is_backward) {
            ff_store_float(saved, bits, entries + i, *member, false);
            continue;
        }
        *member = ff_load_float(saved, bits, entries + i);
        if (member == &own->gain)
            *member *= ff_load_float(job->pair.value.data, bits, (ff_index)d_value);
    }
}

#ifndef FF_DEVICE_CODE

_Static_assert(sizeof(ff_mi_slot) == FF_MI_TABLE_SIZE(0) * sizeof(double), "a slot is saved whole");

/* Cuts each slot into at most `max_parts`, of a multiple of `granule` voxels. */
static inline ff_mi_wave ff_mi_wave_make(const ff_mi_job *job, int64_t granule, int64_t max_parts) {
    const int64_t *size = job->pair.size;
    ff_mi_wave wave = {.job = *job, .voxels = size[0] * size[1] * size[2]};
    wave.part_voxels = ff_ceil_div(wave.voxels, granule * max_parts) * granule;
    wave.parts = ff_ceil_div(wave.voxels, wave.part_voxels);
    wave.table_bytes = (int64_t)job->bins * job->bins * job->pair.real_bits / 8;
    return wave;
}

/* Gives each wave at most this many slots, and returns the workspace that they need. */
static inline int64_t ff_mi_wave_limit(ff_mi_wave *wave, int64_t slots, int64_t histogram_bytes) {
    const ff_image_pair *pair = &wave->job.pair;
    wave->max_channels = ff_min(ff_max(slots, 1), pair->channels);
    wave->max_items = ff_min(ff_max(slots / pair->channels, 1), pair->items);
    wave->histogram_bytes = histogram_bytes;
    const size_t records = sizeof(ff_mi_slot) + wave->parts * sizeof(ff_mi_part) + sizeof(double);
    return wave->max_items * wave->max_channels *
           (histogram_bytes + (int64_t)records + wave->table_bytes);
}

static inline void ff_mi_wave_place(ff_mi_wave *wave, void *workspace) {
    const int64_t slots = wave->max_items * wave->max_channels;
    wave->histograms = workspace;
    wave->slot = (ff_mi_slot *)(wave->histograms + slots * wave->histogram_bytes);
    wave->part = (ff_mi_part *)(wave->slot + slots);
    wave->total = (double *)(wave->part + slots * wave->parts);
    wave->tables = (char *)(wave->total + slots);
}

/* Moves to the first or the next wave, if there is one. An item's channels come in order. */
static inline bool ff_mi_wave_next(ff_mi_wave *wave) {
    const ff_image_pair *pair = &wave->job.pair;
    wave->first_channel = (wave->first_channel + wave->channels) % pair->channels;
    if (wave->first_channel == 0) wave->first_item += wave->items;
    wave->items = ff_min(wave->max_items, pair->items - wave->first_item);
    wave->channels = ff_min(wave->max_channels, pair->channels - wave->first_channel);
    return wave->items > 0;
}

#endif
#endif
