/* A tile's extents and scratch, and how its rows are loaded.
 *
 * A *row* runs along axis 2 in columns of one vector, and a column's fields are adjacent. A *plane*
 * is the rows along axis 1. Either is a *line* of the pass that sums across them. */
#ifndef FF_CPU_LNCC_TILE_H
#define FF_CPU_LNCC_TILE_H

#include "kernels/lncc/box.h"
#include "kernels/lncc/transpose.h"
#include "lib-cpu/simd/planar.h"
#include "plan.h"

enum { COEFFICIENTS = 3, EQUAL_MOMENTS = 5, COUNTED_MOMENTS = 6 }; /* fields of a column */
enum { MAX_BLOCK = 9 }; /* the most windows that a pass sums together */

typedef struct {
    ptrdiff_t first, end;
} span;

typedef struct {
    span own;   /* the voxels that the tile writes, and the boxes that it adds to the value */
    span boxes; /* those that it computes */
    ptrdiff_t size;
    int radius, bound, block;
} tile_axis;

/* It holds the latest `size` lines, which are numbered from `first`. */
typedef struct {
    ff_vec *lines;
    ptrdiff_t stride, size, first;
} ring;

/* An element of a row's halo of coefficients. Both indices are from the row's first box. */
typedef struct {
    ptrdiff_t at;
    ff_box_terms terms;
} halo_element;

typedef struct {
    const ff_lncc_plan *plan;
    const ff_lncc_job *job;
    const ff_lncc_image *image;
    ff_lncc_constants c;
    tile_axis axis[3];
    ptrdiff_t columns, margin; /* vectors that hold a row's boxes, and a radius beside them */
    ptrdiff_t pitch;           /* of a dense row with both margins */
    int fields;                /* of moments */

    /* Along axis 2. */
    ff_folded *folds; /* for each voxel that the boxes hold */
    ff_vec *repeats;  /* each box's multiplicity, or 0 in the padding */
    ff_vec *shares;   /* its inverse for an own box, or else 0 */
    ff_vec *gains;    /* for each own voxel */
    halo_element *halo;
    int halo_count;

    ff_vec *dense;       /* rows: a, b and count twice, a weight, and the own voxels' a and b */
    ff_vec *derivatives; /* a row, and then one of curvatures */
    ring rows, planes, coefficients[2];
    ff_vec *box_rows, *plane_sums, *row_sums; /* a block of each pass's results */
    const ff_vec **lines;
    ptrdiff_t next_plane, next_box; /* along axis 0 */
} tile;

enum { VOXEL_ROWS = 6, DENSE_ROWS = VOXEL_ROWS + 3 };

FF_INLINE ptrdiff_t length_of(span s) {
    return s.end - s.first;
}

FF_INLINE span widened(span s, int radius) {
    return (span){s.first - radius, s.end + radius};
}

FF_INLINE bool holds(span s, ptrdiff_t at) {
    return at >= s.first && at < s.end;
}

FF_INLINE ff_vec *line_of(const ring *r, ptrdiff_t number) {
    return r->lines + (uint32_t)(number - r->first) % (uint32_t)r->size * r->stride;
}

/* Lists the lines that `count` windows hold, where the first is centred on line `centre`. */
static void list_lines(const ring *r, ptrdiff_t centre, int count, int radius,
                       const ff_vec **lines) {
    const ff_vec *line = line_of(r, centre - radius), *end = r->lines + r->size * r->stride;
    for (int i = 0; i < count + 2 * radius; i++) {
        lines[i] = line;
        line = line + r->stride == end ? r->lines : line + r->stride;
    }
}

/* Boxes beyond a face are copies of those within it. But dft's may be another tile's, or be gone
 * from the ring, and are then computed where they are. That rounds differently, so the choice must
 * not depend on how the threads cut axes 0 and 1. */
static tile_axis axis_of(const ff_lncc_job *job, int d, span own) {
    const int radius = job->radius[d];
    const int block = d == 0 ? radius + 1 : 2 * radius + 1; /* planes take up more cache */
    tile_axis axis = {own,    own,           job->pair.size[d],
                      radius, job->bound[d], (int)ff_min(block, MAX_BLOCK)};
    if (!ff_lncc_differentiates(job, 0) && !ff_lncc_differentiates(job, 1)) return axis;
    axis.boxes = widened(own, radius);
    const bool has_all = d == 2 ? length_of(own) == axis.size : radius >= axis.size;
    if (axis.bound != FF_BOUND_DFT || has_all)
        axis.boxes = (span){ff_max(axis.boxes.first, 0), ff_min(axis.boxes.end, axis.size)};
    return axis;
}

typedef struct {
    char *memory; /* NULL while only counting */
    ptrdiff_t used;
} bump_allocator;

static void *take(bump_allocator *from, ptrdiff_t count, size_t size) {
    void *taken = from->memory ? from->memory + from->used : NULL;
    from->used += ff_ceil_div(count * (ptrdiff_t)size, FF_VECTOR_BYTES) * FF_VECTOR_BYTES;
    return taken;
}

/* For the windows centred on `centres`. An odd stride spreads the lines over the cache's sets. */
static ring take_ring(bump_allocator *from, const tile_axis *axis, span centres,
                      ptrdiff_t vectors) {
    const ptrdiff_t size = ff_min(axis->block, length_of(centres)) + 2 * axis->radius;
    return (ring){take(from, size * (vectors | 1), sizeof(ff_vec)), vectors | 1, size,
                  centres.first - axis->radius};
}

/* The vectors of a plane of coefficients, which has rows for the halo. */
FF_INLINE ptrdiff_t coefficient_plane(const tile *t) {
    return (length_of(t->axis[1].own) + 2 * t->axis[1].radius) * t->columns * COEFFICIENTS;
}

/* Returns the bytes that it took. */
static ptrdiff_t lay_out(tile *t, void *scratch) {
    const tile_axis *axis = t->axis;
    bump_allocator from = {scratch, 0};
    t->columns = ff_vectors_in(length_of(axis[2].boxes));
    t->margin = ff_vectors_in(axis[2].radius);
    t->pitch = t->columns + 2 * t->margin + 1;
    const ptrdiff_t row = t->columns * t->fields;
    t->folds = take(&from, t->pitch * FF_LANES, sizeof *t->folds);
    t->halo = take(&from, 2 * axis[2].radius, sizeof *t->halo);
    t->lines = take(&from, MAX_BLOCK + 2 * ff_max(axis[0].radius, axis[1].radius), sizeof(void *));
    t->repeats = take(&from, t->columns, sizeof(ff_vec));
    t->shares = take(&from, t->columns, sizeof(ff_vec));
    t->gains = take(&from, t->columns, sizeof(ff_vec));
    t->derivatives = take(&from, 2 * t->columns, sizeof(ff_vec));
    t->dense = take(&from, DENSE_ROWS * t->pitch, sizeof(ff_vec));
    t->row_sums = take(&from, axis[1].block * COEFFICIENTS * t->pitch, sizeof(ff_vec));
    t->box_rows = take(&from, axis[0].block * row, sizeof(ff_vec));
    t->rows = take_ring(&from, &axis[1], axis[1].boxes, row);
    t->planes = take_ring(&from, &axis[0], axis[0].boxes, length_of(axis[1].boxes) * row);
    for (int side = 0; side < 2; side++)
        if (ff_lncc_differentiates(t->job, side))
            t->coefficients[side] = take_ring(&from, &axis[0], axis[0].own, coefficient_plane(t));
    if (t->coefficients[0].size + t->coefficients[1].size > 0 && axis[0].radius > 0)
        t->plane_sums = take(&from, axis[0].block * coefficient_plane(t), sizeof(ff_vec));
    return from.used;
}

/* Those of a tile that has a halo wherever any does. */
static int64_t scratch_bytes(const ff_lncc_plan *plan) {
    const ff_lncc_job *job = &plan->job;
    tile t = {.job = job, .fields = job->pair.weight.data ? COUNTED_MOMENTS : EQUAL_MOMENTS};
    for (int d = 0; d < 3; d++) {
        t.axis[d] = axis_of(job, d, (span){0, plan->extent[d]});
        if (plan->tiles[d] > 1) t.axis[d].boxes = widened(t.axis[d].own, job->radius[d]);
    }
    return lay_out(&t, NULL);
}

static void tabulate_row(tile *t) {
    const tile_axis *x = &t->axis[2];
    const span voxels = widened(x->boxes, x->radius), summed = widened(x->own, x->radius);
    for (ptrdiff_t at = voxels.first; at < voxels.end; at++)
        t->folds[at - voxels.first] = ff_fold(x->bound, at, x->size);
    for (ptrdiff_t i = 0; i < t->columns * FF_LANES; i++) {
        const ptrdiff_t box = x->boxes.first + i;
        const ff_real times = (ff_real)ff_box_multiplicity(x->bound, box, x->size);
        ((ff_real *)t->repeats)[i] = holds(x->boxes, box) ? times : 0;
        ((ff_real *)t->shares)[i] = holds(x->own, box) ? 1 / times : 0;
        ((ff_real *)t->gains)[i] =
            t->c.gain / (ff_real)ff_box_multiplicity(x->bound, x->own.first + i, x->size);
    }
    for (ptrdiff_t at = summed.first; at < summed.end; at++) {
        if (holds(x->boxes, at)) continue;
        ff_box_terms terms = ff_box_terms_at(x->bound, at, x->size, x->radius);
        terms.first -= x->boxes.first;
        if (terms.count > 0) t->halo[t->halo_count++] = (halo_element){at - x->boxes.first, terms};
    }
}

/* Padding starts as 0, so that no lane ever holds stale bits. */
static void open_tile(tile *t, const ff_lncc_plan *plan, const ff_lncc_image *image, int64_t number,
                      void *scratch) {
    *t = (tile){.plan = plan,
                .job = &plan->job,
                .image = image,
                .c = ff_lncc_constants_of(&plan->job, &image->statistics),
                .fields = image->statistics.has_holes ? COUNTED_MOMENTS : EQUAL_MOMENTS};
    for (int d = 2; d >= 0; number /= plan->tiles[d--]) {
        const ptrdiff_t first = number % plan->tiles[d] * plan->extent[d];
        t->axis[d] = axis_of(t->job, d,
                             (span){first, ff_min(first + plan->extent[d], t->job->pair.size[d])});
    }
    lay_out(t, scratch);
    memset(t->derivatives, 0, (size_t)(t->box_rows - t->derivatives) * sizeof(ff_vec));
    tabulate_row(t);
    t->next_plane = t->planes.first;
    t->next_box = t->axis[0].boxes.first;
}

/* In bytes: from a row to one that is needed soon, and that the processor would not foresee. */
FF_INLINE ptrdiff_t look_ahead(const tile *t, const ff_operand *operand) {
    return (t->axis[0].size > 1 ? operand->stride[0] : 8 * operand->stride[1]) *
           (ptrdiff_t)sizeof(ff_real);
}

/* A row of an image, to be read as scale * x + offset. */
typedef struct {
    const ff_real *first;
    ptrdiff_t step, ahead;
    ff_real scale, offset;
} source_row;

FF_INLINE void load_halo(const source_row *rows, int count, const ff_folded *folds,
                         ptrdiff_t length, ff_real *to, ptrdiff_t pitch) {
    for (ptrdiff_t i = 0; i < length; i++) {
        FF_UNROLL
        for (int r = 0; r < count; r++) {
            const ff_real x = rows[r].first[folds[i].index * rows[r].step] * rows[r].scale;
            to[r * pitch + i] = rows[r].offset + (folds[i].sign > 0 ? x : folds[i].sign ? -x : 0);
        }
    }
}

/* A span of one or two rows, as the boundary extends them, to consecutive dense rows. */
FF_INLINE void load_rows(const tile *t, const source_row *rows, int count, span s, ff_vec *dense) {
    const tile_axis *x = &t->axis[2];
    const span inside = {ff_max(s.first, 0), ff_min(s.end, x->size)};
    const ptrdiff_t length = length_of(inside), pitch = t->pitch * FF_LANES;
    const ptrdiff_t before = inside.first - s.first, after = s.end - inside.end;
    const ff_folded *folds = t->folds + (s.first - (x->boxes.first - x->radius));
    ff_real *to = (ff_real *)dense + before;
    if (rows[0].step == 1 && rows[count - 1].step == 1 && length >= FF_LANES) {
        for (ptrdiff_t next = 0; next < length; next += FF_LANES) {
            const ptrdiff_t i = ff_vector_start(next, length);
            FF_UNROLL
            for (int r = 0; r < count; r++) {
                const ff_real *from = rows[r].first + inside.first + i;
                ff_prefetch(from, rows[r].ahead);
                ff_store(to + r * pitch + i,
                         ff_madd(ff_load(from), ff_splat(rows[r].scale), ff_splat(rows[r].offset)));
            }
        }
    } else {
        for (ptrdiff_t i = 0; i < length; i++) {
            FF_UNROLL
            for (int r = 0; r < count; r++)
                to[r * pitch + i] =
                    rows[r].first[(inside.first + i) * rows[r].step] * rows[r].scale +
                    rows[r].offset;
        }
    }
    load_halo(rows, count, folds, before, to - before, pitch);
    load_halo(rows, count, folds + before + length, after, to + length, pitch);
}

/* Fills dense rows of a, b and, if there are holes, the count, with all that the boxes of a row
 * hold. The row may be beyond a face. */
static void load_voxels(const tile *t, ptrdiff_t z, ptrdiff_t y, ff_vec *a) {
    const ff_folded plane = ff_fold(t->axis[0].bound, z, t->axis[0].size);
    const ff_folded row = ff_fold(t->axis[1].bound, y, t->axis[1].size);
    const span voxels = widened(t->axis[2].boxes, t->axis[2].radius);
    const int64_t at[3] = {plane.index, row.index, 0};
    const int sign = plane.sign * row.sign;
    const ptrdiff_t vectors = ff_vectors_in(length_of(voxels));
    ff_vec *b = a + t->pitch, *count = b + t->pitch;
    source_row rows[2];
    FF_UNROLL
    for (int side = 0; side < 2; side++) {
        const ff_operand *input = ff_lncc_input(&t->job->pair, side);
        rows[side] =
            (source_row){ff_lncc_voxel(input, t->image, at), input->stride[2], look_ahead(t, input),
                         (ff_real)sign * t->c.scale[side], t->c.offset[side]};
    }
    if (sign != 0) load_rows(t, rows, 2, voxels, a);
    for (ptrdiff_t v = 0; sign == 0 && v < vectors; v++)
        a[v] = ff_splat(rows[0].offset), b[v] = ff_splat(rows[1].offset);
    if (!t->c.needs_taming) return;
    for (ptrdiff_t v = 0; v < vectors; v++) {
        const ff_moments voxel = ff_tame_voxel(a[v], b[v]);
        a[v] = voxel.mean[0], b[v] = voxel.mean[1], count[v] = voxel.count;
    }
}

#endif
