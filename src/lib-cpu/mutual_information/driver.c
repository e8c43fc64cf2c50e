/* Mutual information: runs each stage of each wave on the context's threads. */
#include <string.h>

#include "kernels/mutual_information/slot.h"
#include "lib-cpu/runtime/isa.h"
#include "lib-cpu/runtime/threads.h"
#include "plan.h"

FF_CPU_TABLES(mutual_information, FF_MI_CPU_VARIANTS);

enum {
    MAX_PARTS = 128,
    MIN_PART_VOXELS = 8192,
    PART_VOXELS_PER_BIN = 8,      /* so that clearing and merging histograms costs little */
    HISTOGRAM_BYTES = 128 * 1024, /* for each thread, unless one slot needs more */
    WORK_PER_VOXEL = 16,
    WORK_PER_BIN = 32,
    RANGES_PER_THREAD = 8
};

static const ff_mutual_information_table *leaves(const ff_mi_wave *wave) {
    return ff_mutual_information_tables[ff_isa_slot()][wave->job.pair.real_bits == 64];
}

static int64_t joint_bins(const ff_mi_job *job) {
    return (int64_t)job->bins * job->bins;
}

static double *histogram_of(const ff_mi_wave *wave, int64_t slot, int64_t part) {
    return (double *)(wave->histograms + slot * wave->histogram_bytes) +
           part * joint_bins(&wave->job);
}

/* Tasks are numbered by item, then part, then channel, so that neighbours share cache lines. */
static ff_mi_task task_of(const ff_mi_wave *wave, int64_t number) {
    const int64_t group = number / wave->channels;
    return ff_mi_task_of(wave, group / wave->parts, number % wave->channels, group % wave->parts);
}

static void scan(const void *state, void *scratch, int64_t begin, int64_t end) {
    (void)scratch;
    for (int64_t number = begin; number < end; number++) {
        const ff_mi_task task = task_of(state, number);
        task.part->extent = ff_mi_no_extent();
        leaves(state)->scan(state, &task);
    }
}

static void place_bins(const ff_mi_wave *wave, int64_t slot) {
    ff_mi_extent extent = ff_mi_no_extent();
    for (int64_t part = 0; part < wave->parts; part++)
        ff_mi_extent_merge(&extent, &wave->part[slot * wave->parts + part].extent);
    wave->slot[slot] = ff_mi_place_bins(&wave->job, &extent);
}

static void count(const void *state, void *strips, int64_t begin, int64_t end) {
    const ff_mi_wave *wave = state;
    for (int64_t number = begin; number < end; number++) {
        const ff_mi_task task = task_of(wave, number);
        if (wave->slot[task.slot].weight_unit == 0) continue;
        double *histogram = histogram_of(wave, task.slot, task.begin / wave->part_voxels);
        memset(histogram, 0, joint_bins(&wave->job) * sizeof *histogram);
        leaves(wave)->count(wave, &task, histogram, strips);
    }
}

/* Replaces the counts by the logarithms of their probabilities, and returns the entropy. */
static double take_logs(const ff_mi_job *job, double *counts, int64_t size, double total) {
    const double log_total = log(total);
    double sum = 0;
    for (int64_t i = 0; i < size; i++) {
        const double log_p = ff_mi_log(job, counts[i], total, log_total);
        sum -= counts[i] * log_p;
        counts[i] = log_p;
    }
    return sum / total;
}

/* In fours, which compilers vectorise even where they leave a plain loop alone. */
static void add_histogram(double *restrict sum, const double *restrict more, int64_t size) {
    int64_t i = 0;
    for (; i + 4 <= size; i += 4) {
        FF_UNROLL
        for (int k = 0; k < 4; k++) sum[i + k] += more[i + k];
    }
    for (; i < size; i++) sum[i] += more[i];
}

static void summarise_slot(const ff_mi_wave *wave, int64_t slot) {
    const ff_mi_job *job = &wave->job;
    const int bins = job->bins;
    double *joint = histogram_of(wave, slot, 0), of_a[FF_MAX_BINS], of_b[FF_MAX_BINS] = {0};
    for (int64_t part = 1; part < wave->parts; part++)
        add_histogram(joint, histogram_of(wave, slot, part), joint_bins(job));
    double total = 0;
    for (int i = 0; i < bins; i++) {
        double row = 0;
        for (int j = 0; j < bins; j++) {
            row += joint[i * bins + j];
            of_b[j] += joint[i * bins + j];
        }
        total += of_a[i] = row;
    }
    const double marginals = take_logs(job, of_a, bins, total) + take_logs(job, of_b, bins, total);
    const double factor = ff_mi_summarise(job, &wave->slot[slot], total, marginals,
                                          take_logs(job, joint, joint_bins(job), total));
    for (int i = 0; i < bins; i++)
        for (int j = 0; j < bins; j++)
            ff_store_float(ff_mi_table(wave, slot), job->pair.real_bits, i * bins + j,
                           factor * joint[i * bins + j] - of_a[i] - of_b[j], false);
}

static void summarise(const void *state, void *scratch, int64_t begin, int64_t end) {
    const ff_mi_wave *wave = state;
    (void)scratch;
    for (int64_t slot = begin; slot < end; slot++) {
        if (wave->slot[slot].weight_unit > 0) {
            summarise_slot(wave, slot);
        } else {
            memset(ff_mi_table(wave, slot), 0, wave->table_bytes);
        }
    }
}

static void transfer(const void *state, void *scratch, int64_t begin, int64_t end) {
    (void)scratch;
    for (int64_t slot = begin; slot < end; slot++) ff_mi_transfer(state, slot, 0, 1);
}

/* A system sums over the channels, so one thread takes all those of a part. */
static int64_t channels_together(const ff_mi_wave *wave) {
    return wave->job.pair.gradient.data ? wave->channels : 1;
}

static void differentiate(const void *state, void *scratch, int64_t begin, int64_t end) {
    const int64_t together = channels_together(state);
    (void)scratch;
    for (int64_t number = begin * together; number < end * together; number++) {
        const ff_mi_task task = task_of(state, number);
        memset(task.part->ends, 0, sizeof task.part->ends);
        leaves(state)->differentiate(state, &task);
    }
}

static double correction_of(const ff_mi_wave *wave, int64_t slot, int image, int end) {
    ff_mi_end sum = {0, 0};
    for (int64_t part = slot * wave->parts; part < (slot + 1) * wave->parts; part++) {
        sum.pull += wave->part[part].ends[image][end].pull;
        sum.ties += wave->part[part].ends[image][end].ties;
    }
    return ff_mi_correction(&wave->job, sum);
}

static void correct_ends(const void *state, void *scratch, int64_t begin, int64_t end) {
    const ff_mi_wave *wave = state;
    (void)scratch;
    for (int64_t number = begin; number < end; number++) {
        const ff_mi_task task = task_of(wave, number);
        for (int image = 0; image < 2; image++) {
            if (!ff_mi_has_ties(&wave->job, &task, image)) continue;
            const double correction[] = {correction_of(wave, task.slot, image, FF_MI_LOW),
                                         correction_of(wave, task.slot, image, FF_MI_HIGH)};
            leaves(wave)->correct_ends(wave, &task, image, correction);
        }
    }
}

static void run_wave(const ff_context *ctx, ff_team team, const ff_mi_wave *wave) {
    const ff_mi_job *job = &wave->job;
    const int64_t slots = wave->items * wave->channels, tasks = slots * wave->parts;
    if (!job->is_backward) {
        ff_team_run(ctx, team, tasks, RANGES_PER_THREAD, scan, wave);
        for (int64_t slot = 0; slot < slots; slot++) place_bins(wave, slot);
        ff_team_run(ctx, team, tasks, RANGES_PER_THREAD, count, wave);
        ff_team_run(ctx, team, slots, RANGES_PER_THREAD, summarise, wave);
        for (int64_t item = 0; item < wave->items; item++) ff_mi_average(wave, item);
    }
    if (job->saved) ff_team_run(ctx, team, slots, RANGES_PER_THREAD, transfer, wave);
    if (ff_mi_has_derivatives(job))
        ff_team_run(ctx, team, tasks / channels_together(wave), RANGES_PER_THREAD, differentiate,
                    wave);
    if (ff_mi_moves_range(job, 0) || ff_mi_moves_range(job, 1))
        ff_team_run(ctx, team, tasks, RANGES_PER_THREAD, correct_ends, wave);
}

static ff_status run(ff_context *ctx, const ff_mi_job *job) {
    const int64_t granule =
        ff_ceil_div(PART_VOXELS_PER_BIN * joint_bins(job), MIN_PART_VOXELS) * MIN_PART_VOXELS;
    ff_mi_wave wave = ff_mi_wave_make(job, granule, MAX_PARTS);
    const int64_t slots = job->pair.items * job->pair.channels;
    const double work =
        (double)slots * (double)(WORK_PER_VOXEL * wave.voxels + WORK_PER_BIN * joint_bins(job));
    const ff_team team = {(int)ff_min(ff_threads_for(ctx, work), slots * wave.parts),
                          FF_MI_COPIES * ff_mi_strips_size(job) * (int64_t)sizeof(double)};

    const int64_t bytes = wave.parts * joint_bins(job) * (int64_t)sizeof(double);
    const int64_t at_once = ff_max((int64_t)team.threads * HISTOGRAM_BYTES / bytes,
                                   ff_ceil_div(team.threads, wave.parts));
    FF_TRY(ff_team_reserve(ctx, team, ff_mi_wave_limit(&wave, at_once, bytes)));
    ff_mi_wave_place(&wave, ff_team_scratch(ctx, team, team.threads));
    while (ff_mi_wave_next(&wave)) run_wave(ctx, team, &wave);
    return FF_OK;
}

const ff_mutual_information_driver ff_cpu_mutual_information = {run};
