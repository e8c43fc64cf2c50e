/* The spectral inverse: divides groups of lines among the threads. Every group takes the same small
 * FFTW plan, so it stays in cache, and the result does not depend on the thread count. */
#include "ff_config.h"
#include "fft.h"
#include "kernels/spectral/transform.h"
#include "lib-cpu/runtime/isa.h"
#include "lib-cpu/runtime/threads.h"
#include "plan.h"

#if FF_FFTW
/* Beyond the first two limits, the SIMD leaves' buffers would be large relative to the field. */
enum { MIN_SIMD_LINES = 8, MAX_SIMD_LENGTH = 1 << 15, RANGES_PER_THREAD = 8 };

FF_CPU_TABLES(spectral, FF_SPECTRAL_VARIANTS);

static const ff_spectral_table *table_of(int real_bits, bool is_simd) {
    return ff_spectral_tables[is_simd ? ff_isa_slot() : 0][real_bits == 64];
}

typedef struct {
    const ff_spectral_table *table;
    const ff_fft_plan *fft;
    ff_line_group group;
    int64_t groups, buffer_bytes;
    ff_team team;
} transform_plan;

static void transform_groups(const void *state, void *scratch, int64_t begin, int64_t end) {
    const transform_plan *t = state;
    ff_line_group group = {
        t->group.job, t->group.twiddles, begin, {scratch, (char *)scratch + t->buffer_bytes}};
    for (; group.number < end; group.number++) {
        t->table->before_fft(&group);
        ff_fftw_execute(t->fft, group.buffer[1], group.buffer[0]);
        t->table->after_fft(&group);
    }
}

/* A second call for the same job finds the workspace and the FFT plan in place. */
static ff_status plan_transform(transform_plan *t, ff_context *ctx, const ff_transform_job *job) {
    const int64_t length = ff_fft_length(job->bound, job->size), bytes = job->real_bits / 8;
    t->table =
        table_of(job->real_bits, job->count[2] >= MIN_SIMD_LINES && length <= MAX_SIMD_LENGTH);
    t->group = (ff_line_group){.job = job};
    const int64_t lines = t->table->fill_twiddles ? FF_LINE_GROUP_BYTES / bytes : 2;
    t->groups = job->count[0] * job->count[1] * ff_ceil_div(job->count[2], lines);
    t->buffer_bytes = ff_ceil_div(length * lines * bytes, FF_CACHE_LINE) * FF_CACHE_LINE;
    t->team = (ff_team){
        (int)ff_min(ff_threads_for(ctx, 4 * (double)(t->groups * lines * length)), t->groups),
        2 * t->buffer_bytes};
    FF_TRY(ff_team_reserve(
        ctx, t->team,
        t->table->fill_twiddles ? (length + job->size) * (int64_t)sizeof(ff_twiddle) : 0));
    char *first = ff_team_scratch(ctx, t->team, 0);
    return ff_fftw_plan(ctx, &t->fft, (ff_fft_key){-1, job->real_bits, length, lines / 2},
                        first + t->buffer_bytes, first);
}

static ff_status reserve_transform(ff_context *ctx, const ff_transform_job *job) {
    transform_plan t;
    return plan_transform(&t, ctx, job);
}

static ff_status run_transform(ff_context *ctx, const ff_transform_job *job) {
    transform_plan t;
    FF_TRY(plan_transform(&t, ctx, job));
    void *twiddles = ff_team_scratch(ctx, t.team, t.team.threads);
    if (t.table->fill_twiddles) t.table->fill_twiddles(job, twiddles);
    t.group.twiddles = twiddles;
    ff_team_run(ctx, t.team, t.groups, RANGES_PER_THREAD, transform_groups, &t);
    return FF_OK;
}

static bool has_simd_divide(const ff_reg_job *reg) {
    return reg->axis[2].size <= MAX_SIMD_LENGTH;
}

static void divide_rows(const void *state, void *scratch, int64_t begin, int64_t end) {
    const ff_divide_job *job = state;
    table_of(job->reg.real_bits, has_simd_divide(&job->reg))->divide(job, begin, end, scratch);
}

static ff_team divide_team(const ff_context *ctx, const ff_divide_job *job) {
    const int64_t rows = ff_divide_rows(job), n = job->reg.axis[2].size;
    const int64_t row_bytes =
        ff_ceil_div(n * (job->reg.real_bits / 8), FF_CACHE_LINE) * FF_CACHE_LINE;
    return (ff_team){(int)ff_min(ff_threads_for(ctx, 4 * (double)(rows * n)), rows),
                     has_simd_divide(&job->reg) ? FF_DIVIDE_SCRATCH_ROWS * row_bytes : 0};
}

static ff_status reserve_divide(ff_context *ctx, const ff_divide_job *job) {
    return ff_team_reserve(ctx, divide_team(ctx, job), 0);
}

static ff_status run_divide(ff_context *ctx, const ff_divide_job *job) {
    ff_team_run(ctx, divide_team(ctx, job), ff_divide_rows(job), 2, divide_rows, job);
    return FF_OK;
}

const ff_spectral_driver ff_cpu_spectral = {.reserve_transform = reserve_transform,
                                            .reserve_divide = reserve_divide,
                                            .transform = run_transform,
                                            .divide = run_divide};
#else
const ff_spectral_driver ff_cpu_spectral = {0};
#endif
