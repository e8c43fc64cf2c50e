/* The sizes at which a kernel switches code path. */
#include "support/problems/pushpull_builder.h"
#include "support/reference/splinc.h"

static pushpull_params float32_params(operation op, shape field, shape points, int order) {
    pushpull_params r = plain_params(op, field, points, order, random_int(0, FF_BOUND_DFT));
    r.bits = r.points_bits = 32;
    return r;
}

/* SMOOTH tiles fit the shared-memory box, and FAR ones do not. The thin shapes make threads step
 * along each axis in turn. */
CUDA_TEST(tiles_of_every_shape_are_pushed_and_pulled) {
    const shape shapes[] = {SHAPE(18, 9, 35), SHAPE(2, 70, 33), SHAPE(300, 2, 3), SHAPE(1, 2, 2500),
                            SHAPE(75, 70),    SHAPE(3000, 1),   SHAPE(5000)};
    const operation ops[] = {PUSH, PUSH, PULL, PULL_BACKWARD};
    for (int s = 0; s < LENGTH(shapes); s++) {
        for (int i = 0; i < LENGTH(ops); i++) {
            pushpull_params r = float32_params(ops[i], shapes[s], shapes[s], i == 0 ? 3 : 1);
            r.source = (s + i) % SOURCES;
            r.spread = i == 1 ? FAR : SMOOTH;
            r.channels = i == 2 ? 2 : 1;
            check_pushpull(&r);
        }
    }
}

/* A box holds 6000 voxels, and two points at its corners decide its size. */
CUDA_TEST(a_box_is_used_up_to_its_last_voxel) {
    for (int extra = -1; extra <= 1; extra++) {
        pushpull_params r = float32_params(PUSH, SHAPE(12, 21, 31), SHAPE(2), 1);
        r.channels = 2;
        const problem p = build_problem(&r);
        array_set(p.array[POINTS], LIST(0.5, 0.5, 0.5, 8.5, 18.5, 28.5 + extra));
        expect_reference(&p);
    }
}

CUDA_TEST(cubic_rows_are_loaded_at_either_alignment) {
    const shape fields[] = {SHAPE(6, 7, 10), SHAPE(6, 7, 9), SHAPE(8, 12), SHAPE(8, 11)};
    for (int trial = 0; trial < 4 * LENGTH(fields); trial++) {
        const shape field = fields[trial / 4];
        pushpull_params r = float32_params(PULL, field, field, 3);
        r.source = trial % 2 ? GRID : AFFINE_ALONE;
        r.spread = trial % 2 ? INSIDE : SMOOTH;
        r.arrangement = CHANNEL_FIRST;
        r.channels = 2;
        const problem p = build_problem(&r);
        p.array[FIELD]->value[p.array[FIELD]->count / 4] = NAN; /* must not reach further */
        array_store(p.array[FIELD]);
        expect_reference(&p);
    }
}

/* A grid has at most 65535 rows, and the sums for d_affine 2048 parts. */
CUDA_TEST(large_batches_take_several_launches) {
    if (target.is_deterministic) return;
    pushpull_params r = float32_params(PULL, SHAPE(2), SHAPE(1), 0);
    r.batch = SHAPE(65535 + 2);
    check_pushpull(&r);
    r = float32_params(COUNT_BACKWARD, SHAPE(3), SHAPE(2), 1);
    r.source = AFFINE_ALONE;
    r.batch = SHAPE(2048 + 2);
    check_pushpull(&r);
}

static void check_lines(shape s, int axis, int bits, int order, ff_bound bound) {
    release_arrays();
    note("prefilter f%d, axis %d of length %d, order %d, bound %d", bits, axis, (int)s.size[axis],
         order, bound);
    ff_prefilter prefilter = ff_prefilter_make(1, order, bound);
    prefilter.axis[0] = axis;
    array *field = random_array(s, bits, (layout){C_ORDER, false, 0});
    const bool in_place = order > 1 && one_in(2);
    array *out = in_place ? field : random_array(s, bits, (layout){C_ORDER, false, 0});
    expect_prefilter(out, field, &prefilter);
}

/* Shared memory holds 12288 floats: one whole line, three interleaved ones, or a sector's worth. */
CUDA_TEST(lines_are_filtered_whole_or_in_chunks) {
    if (target.is_deterministic) return;
    const int widths[] = {1, 3, 8};
    for (int trial = 0; trial < 8 * LENGTH(widths); trial++) {
        const int bits = trial & 1 ? 64 : 32, width = widths[trial / 8];
        const int together = width == 8 ? 256 / bits : width;
        const int length = 12288 * 32 / bits / together - 1 + (trial & 2);
        const ff_bound bound = trial & 4 ? FF_BOUND_DFT : random_int(0, FF_BOUND_DFT - 1);
        const shape s = width == 8 ? SHAPE(1, length, 35) : SHAPE(2, length, width);
        check_lines(s, 1, bits, random_int(2, FF_MAX_ORDER), bound);
    }
}
