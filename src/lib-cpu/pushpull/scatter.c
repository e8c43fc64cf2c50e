#include "scatter.h"

#include "kernels/common/bound.h"
#include "lib-cpu/runtime/threads.h"

/* Slabs are cut between bins, each of one or more planes of the field. */
#define MAX_BINS 2048

/* The bins [begin, end) that a group of consecutive blocks can write to. */
typedef struct {
    uint16_t begin, end;
} bin_range;

/* The scatter onto one field. */
typedef struct {
    const ff_blocks *blocks;
    int64_t first_block, block_count;
    int64_t group_size, groups;
    int64_t bin_size;
    bin_range *ranges;
    uint16_t cut[FF_MAX_THREADS + 1]; /* slab s is bins [cut[s], cut[s + 1]) */
} slabs;

static void scatter_range(const ff_blocks *blocks, int64_t begin, int64_t end, ff_slab slab) {
    ff_cursor cursor = ff_blocks_seek(blocks, begin);
    for (int64_t number = begin; number < end; number++) {
        ff_block block;
        if (ff_blocks_next(blocks, &cursor, &block))
            blocks->leaf->scatter(&blocks->job, &block, slab);
    }
}

static int64_t blocks_per_field(const ff_blocks *blocks) {
    return blocks->job.field.item_stride ? blocks->blocks : blocks->job.batch * blocks->blocks;
}

static void scatter_fields(void *state, int64_t begin, int64_t end) {
    const ff_blocks *blocks = state;
    const ff_slab whole = {0, blocks->job.axis[0].size};
    scatter_range(blocks, begin * blocks_per_field(blocks), end * blocks_per_field(blocks), whole);
}

/* Whether to give each thread whole fields: they balance the load, or are too small to cut. */
static bool fields_suffice(const ff_blocks *blocks) {
    const int64_t fields = ff_count_fields(&blocks->job), threads = blocks->threads;
    return fields % threads == 0 || fields >= 4 * threads || blocks_per_field(blocks) < 8 ||
           blocks->job.axis[0].size == 1;
}

size_t ff_scatter_workspace_bytes(const ff_blocks *blocks) {
    if (fields_suffice(blocks)) return 0;
    int64_t elements = blocks->job.field.channels;
    for (int d = 0; d < blocks->job.ndim; d++) elements *= blocks->job.axis[d].size;
    return (size_t)ff_min(blocks_per_field(blocks), elements) * sizeof(bin_range);
}

/* The planes that the taps from low to high fold onto. */
static ff_slab fold_interval(int bound, double low, double high, int64_t n) {
    if (ff_bound_repeats(bound) && !(high - low < (double)n - 1)) return (ff_slab){0, n};
    const int64_t first = ff_bound_reduce(bound, 0, low, n);
    const int64_t a = ff_fold(bound, first, n).index;
    const int64_t b = ff_fold(bound, ff_bound_reduce(bound, 0, high, n), n).index;
    ff_slab planes = {ff_min(a, b), ff_max(a, b) + 1};
    if (ff_bound_repeats(bound)) {
        const int64_t period = ff_bound_period(bound, n);
        const int64_t from = (first + period) % period, to = from + (int64_t)(high - low);
        if (to >= period - 1) planes.begin = 0;
        if ((from <= n && to >= n - 1) || to >= period + n - 1) planes.end = n;
    }
    return planes;
}

static ff_slab planes_of(const ff_field_axis *axis, ff_extent extent) {
    /* The extent may be rounded, and a leaf may round a point at a knot the other way. */
    const double slack = 1 + floor(1e-6 * fmin(fmax(-extent.low, extent.high), 1e30));
    const double low = extent.low - slack, high = extent.high + axis->order + slack;
    if (low >= 0 && high < (double)axis->size) return (ff_slab){(int64_t)low, (int64_t)high + 1};
    /* At the field's edge, leaves add zeros to the rest of a window, which turns -0 into 0. */
    const ff_slab planes = fold_interval(axis->bound, low, high, axis->size);
    return (ff_slab){ff_max(planes.begin - axis->order, 0),
                     ff_min(planes.end + axis->order, axis->size)};
}

static void find_bin_ranges(void *state, int64_t begin, int64_t end) {
    const slabs *s = state;
    const ff_blocks *blocks = s->blocks;
    ff_cursor cursor = ff_blocks_seek(blocks, s->first_block + begin * s->group_size);
    for (int64_t group = begin; group < end; group++) {
        ff_slab all = {blocks->job.axis[0].size, 0};
        for (int64_t left = ff_min(s->group_size, s->block_count - group * s->group_size);
             left--;) {
            ff_block block;
            if (!ff_blocks_next(blocks, &cursor, &block)) continue;
            const ff_extent extent = blocks->table->extent(&blocks->job, &block);
            if (extent.low > extent.high) continue;
            const ff_slab planes = planes_of(&blocks->job.axis[0], extent);
            all = (ff_slab){ff_min(all.begin, planes.begin), ff_max(all.end, planes.end)};
        }
        s->ranges[group] = (bin_range){(uint16_t)(all.begin / s->bin_size),
                                       (uint16_t)ff_ceil_div(all.end, s->bin_size)};
    }
}

/* Gives each slab about the same number of points, estimated from a sample of the groups. */
static void cut_slabs(slabs *s) {
    const int count = s->blocks->threads;
    const int bins = (int)ff_ceil_div(s->blocks->job.axis[0].size, s->bin_size);
    double density_step[MAX_BINS + 1] = {0}, total = 0;
    for (int64_t group = 0; group < s->groups; group += s->groups / 4096 * 2 + 1) {
        const bin_range r = s->ranges[group];
        if (r.begin >= r.end) continue;
        density_step[r.begin] += 1.0 / (r.end - r.begin);
        density_step[r.end] -= 1.0 / (r.end - r.begin);
        total++;
    }
    double density = 0, below = 0;
    s->cut[0] = 0;
    for (int slab = 1, bin = 0; slab < count; slab++) {
        for (; bin < bins && below + (density + density_step[bin]) / 2 < total * slab / count;
             bin++) {
            density += density_step[bin];
            below += density;
        }
        s->cut[slab] = (uint16_t)bin;
    }
    s->cut[count] = (uint16_t)bins;
}

static bool overlaps_slab(const slabs *s, int64_t group, int64_t slab) {
    return s->ranges[group].begin < s->cut[slab + 1] && s->ranges[group].end > s->cut[slab];
}

static void scatter_slabs(void *state, int64_t begin, int64_t end) {
    const slabs *s = state;
    const ff_blocks *blocks = s->blocks;
    for (int64_t slab = begin; slab < end; slab++) {
        const ff_slab planes = {s->cut[slab] * s->bin_size,
                                ff_min(s->cut[slab + 1] * s->bin_size, blocks->job.axis[0].size)};
        for (int64_t group = 0; planes.begin < planes.end && group < s->groups; group++) {
            const int64_t first = group;
            while (group < s->groups && overlaps_slab(s, group, slab)) group++;
            if (group == first) continue;
            scatter_range(blocks, s->first_block + first * s->group_size,
                          s->first_block + ff_min(group * s->group_size, s->block_count), planes);
        }
    }
}

void ff_scatter_blocks(const ff_blocks *blocks, void *workspace, size_t bytes) {
    if (fields_suffice(blocks) || bytes < sizeof(bin_range)) {
        ff_parallel_for(blocks->threads, ff_count_fields(&blocks->job), scatter_fields,
                        (void *)blocks);
        return;
    }
    slabs s = {.blocks = blocks,
               .block_count = blocks_per_field(blocks),
               .bin_size = ff_ceil_div(blocks->job.axis[0].size, MAX_BINS),
               .ranges = workspace};
    s.group_size = ff_ceil_div(s.block_count, (int64_t)(bytes / sizeof(bin_range)));
    s.groups = ff_ceil_div(s.block_count, s.group_size);
    for (int64_t field = 0; field < ff_count_fields(&blocks->job); field++) {
        s.first_block = field * s.block_count;
        ff_parallel_for(blocks->threads, s.groups, find_bin_ranges, &s);
        cut_slabs(&s);
        ff_parallel_for(blocks->threads, blocks->threads, scatter_slabs, &s);
    }
}
