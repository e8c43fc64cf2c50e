/* Mutual information: the scalar reference. */
#include "kernels/mutual_information/slot.h"
#include "kernels/mutual_information/voxel.h"
#include "plan.h"

static ff_mi_voxel voxel_at(const ff_mi_wave *wave, const ff_mi_task *task, int64_t number) {
    ff_index at[3];
    ff_mi_unravel(&wave->job.joined, number, at);
    return ff_mi_voxel_at(&wave->job.joined, task, at);
}

static void scan(const ff_mi_wave *wave, const ff_mi_task *task) {
    ff_mi_scan s = ff_mi_scan_start();
    for (int64_t number = task->begin; number < task->end; number++) {
        const ff_mi_voxel voxel = voxel_at(wave, task, number);
        ff_mi_scan_add(&s, voxel.x, voxel.weight);
    }
    task->part->extent =
        (ff_mi_extent){{{s.ends[0][0], s.ends[0][1]}, {s.ends[1][0], s.ends[1][1]}}, s.heaviest};
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static void count(const ff_mi_wave *wave, const ff_mi_task *task, double *histogram,
                  double *strips) {
    (void)strips;
    const ff_mi_bins bins = ff_mi_bins_of(wave, task->slot);
    for (int64_t number = task->begin; number < task->end; number++) {
        const ff_mi_voxel voxel = voxel_at(wave, task, number);
        ff_mi_window windows[2];
        ff_mi_patch patch = {{{0}}};
        double *first = histogram + ff_mi_locate_voxel(&wave->job, &bins, voxel, windows);
        ff_mi_spread(&patch, windows, voxel.weight * bins.weight_unit);
        for (int i = 0; i < FF_MI_TAPS; i++)
            for (int j = 0; j < FF_MI_TAPS; j++) first[i * wave->job.bins + j] += patch.entry[i][j];
    }
}

static void differentiate(const ff_mi_wave *wave, const ff_mi_task *task) {
    const ff_mi_job *job = &wave->job;
    const ff_mi_bins bins = ff_mi_bins_of(wave, task->slot);
    const ff_real *table = ff_mi_table(wave, task->slot);
    for (int64_t number = task->begin; number < task->end; number++) {
        ff_index at[3];
        ff_mi_unravel(job->pair.gradient.data ? &job->pair : &job->joined, number, at);
        if (job->pair.gradient.data) {
            ff_mi_system_voxel(job, task, &bins, table, at);
            continue;
        }
        ff_mi_end_sums sums[2] = {{{0}, {0}}, {{0}, {0}}};
        ff_mi_gradient_voxel(job, task, &bins, table, at, sums);
        for (int image = 0; image < 2; image++) {
            for (int end = 0; end < 2; end++) {
                task->part->ends[image][end].pull += sums[image].pull[end];
                task->part->ends[image][end].ties += sums[image].ties[end];
            }
        }
    }
}

static void correct_ends(const ff_mi_wave *wave, const ff_mi_task *task, int image,
                         const double correction[2]) {
    const ff_mi_bins bins = ff_mi_bins_of(wave, task->slot);
    const ff_real rounded[] = {(ff_real)correction[0], (ff_real)correction[1]};
    for (int64_t number = task->begin; number < task->end; number++) {
        ff_index at[3];
        ff_mi_unravel(&wave->job.joined, number, at);
        ff_mi_correct_voxel(&wave->job, task, &bins, image, rounded, at);
    }
}

const ff_mutual_information_table FF_VARIANT(ff_mutual_information,
                                             scalar) = {scan, count, differentiate, correct_ends};
