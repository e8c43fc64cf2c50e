/* The spectral inverse: shares bands of lines between the threads, each with a small FFTW plan that
 * stays in cache. So the result does not depend on the threads. */
#include "ff_config.h"
#include "fft.h"
#include "kernels/spectral/eigenmodes.h"
#include "lib-cpu/runtime/isa.h"
#include "lib-cpu/runtime/threads.h"
#include "plan.h"

#if FF_FFTW
/* Past these, a band or its tables would be large beside the field. */
enum { FEWEST_BAND_LINES = 8, LONGEST_BAND = 1 << 15, RANGES_PER_THREAD = 8 };

FF_CPU_TABLES(spectral, FF_SPECTRAL_VARIANTS);

static const ff_spectral_table *table_of(int real_bits, bool has_bands) {
    return ff_spectral_tables[has_bands ? ff_isa_slot() : 0][real_bits == 64];
}

typedef struct {
    const ff_spectral_table *table;
    const ff_plan *fft;
    ff_band band;
    int64_t bands, buffer_bytes;
    ff_team team;
} transform_plan;

static void transform_bands(const void *state, void *share, int64_t begin, int64_t end) {
    const transform_plan *t = state;
    ff_band band = {t->band.job, t->band.mixes, begin, {share, (char *)share + t->buffer_bytes}};
    for (; band.number < end; band.number++) {
        t->table->before_fft(&band);
        ff_fft_run(t->fft, band.buffer[1], band.buffer[0]);
        t->table->after_fft(&band);
    }
}

/* A second call for the same job finds the workspace and the FFT plan in place. */
static ff_status plan_transform(transform_plan *t, ff_context *ctx, const ff_transform_job *job) {
    const int64_t length = ff_fft_length(job->bound, job->size), bytes = job->real_bits / 8;
    t->table =
        table_of(job->real_bits, job->count[2] >= FEWEST_BAND_LINES && length <= LONGEST_BAND);
    t->band = (ff_band){.job = job};
    const int64_t lines = t->table->list_mixes ? FF_BAND_BYTES / bytes : 2;
    t->bands = job->count[0] * job->count[1] * ff_ceil_div(job->count[2], lines);
    t->buffer_bytes = ff_ceil_div(length * lines * bytes, FF_CACHE_LINE) * FF_CACHE_LINE;
    t->team = (ff_team){
        (int)ff_min(ff_threads_for(ctx, 4 * (double)(t->bands * lines * length)), t->bands),
        2 * t->buffer_bytes};
    FF_TRY(ff_team_reserve(
        ctx, t->team, t->table->list_mixes ? (length + job->size) * (int64_t)sizeof(ff_mix) : 0));
    char *first = ff_team_scratch(ctx, t->team, 0);
    return ff_fft_plan(ctx, &t->fft, (ff_plan_key){-1, job->real_bits, length, lines / 2},
                       first + t->buffer_bytes, first);
}

static ff_status reserve_transform(ff_context *ctx, const ff_transform_job *job) {
    transform_plan t;
    return plan_transform(&t, ctx, job);
}

static ff_status run_transform(ff_context *ctx, const ff_transform_job *job) {
    transform_plan t;
    FF_TRY(plan_transform(&t, ctx, job));
    void *mixes = ff_team_scratch(ctx, t.team, t.team.threads);
    if (t.table->list_mixes) t.table->list_mixes(job, mixes);
    t.band.mixes = mixes;
    ff_team_run(ctx, t.team, t.bands, RANGES_PER_THREAD, transform_bands, &t);
    return FF_OK;
}

static bool divides_by_vectors(const ff_reg_job *reg) {
    return reg->axis[2].size <= LONGEST_BAND;
}

static void divide_rows(const void *state, void *share, int64_t begin, int64_t end) {
    const ff_divide_job *job = state;
    table_of(job->reg.real_bits, divides_by_vectors(&job->reg))->divide(job, begin, end, share);
}

static ff_team divide_team(const ff_context *ctx, const ff_divide_job *job) {
    const int64_t rows = ff_divide_rows(job), n = job->reg.axis[2].size;
    const int64_t row_bytes =
        ff_ceil_div(n * (job->reg.real_bits / 8), FF_CACHE_LINE) * FF_CACHE_LINE;
    return (ff_team){(int)ff_min(ff_threads_for(ctx, 4 * (double)(rows * n)), rows),
                     divides_by_vectors(&job->reg) ? FF_DIVIDE_SCRATCH_ROWS * row_bytes : 0};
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
