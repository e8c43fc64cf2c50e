/* Launches every kernel, and tests the sizes at which a kernel switches code path. */
#include <cuda_runtime_api.h>

#include "support/problems/pushpull_builder.h"
#include "support/problems/solve.h"
#include "support/reference/labels.h"
#include "support/reference/resize.h"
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

static void check_lines(shape s, int axis, int bits, int order, ff_bound bound, int64_t reach) {
    release_arrays();
    note("prefilter f%d, axis %d of length %d, order %d, bound %d", bits, axis, (int)s.size[axis],
         order, bound);
    ff_prefilter prefilter = ff_prefilter_make(1, order, bound);
    prefilter.axis[0] = axis;
    array *field = random_array(s, bits, (layout){C_ORDER, false, reach});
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
        check_lines(s, 1, bits, random_int(2, FF_MAX_ORDER), bound, 0);
    }
}

static void check_typed_kernels(pushpull_params r) {
    r.op = PULL;
    r.far_role = FIELD;
    r.result_bits = UINT8;
    check_pushpull(&r);
    r.bits = UINT8;
    /* Labels take orders 0 and 1. Where both are static, only a mixture reaches the run-time leaf. */
    const int order = r.sampling.order[0];
    for (int d = 0; d < FF_MAX_DIM; d++) r.sampling.order[d] = order < 4 ? order % 2 : d % 2;
    const problem p = build_problem(&r);
    array *labels = p.array[FIELD], *out = p.array[TO_VALUES];
    array_fill(labels, 7);
    EXPECT_OK(ff_pull_labels(target.ctx, &out->tensor, &labels->tensor, &p.at, &p.sampling));
    expect_values(out, labels->value, 0);
}

static void check_kernels_of(int ndim, int order, int bits, int64_t reach) {
    const shape field = {ndim, {5, 5, 5}}, points = {ndim, {2, 2, 2}};
    const operation ops[] = {PULL, HESS, PULL_BACKWARD, GRAD_BACKWARD};
    const source sources[] = {GRID, AFFINE_GRID, AFFINE_ALONE};
    pushpull_params r = float32_params(PULL, field, points, order);
    r.bits = bits;
    r.reach = reach;
    r.far_role = FIELD;
    for (int bound = 0; bound < BOUNDS; bound++) {
        r.sampling = ff_sampling_make(order, bound);
        check_pushpull(&r);
    }
    for (int i = 0; i < LENGTH(ops) * LENGTH(sources); i++) {
        r.op = ops[i / LENGTH(sources)];
        r.source = sources[i % LENGTH(sources)];
        r.far_role = is_backward(r.op) ? VALUES : FIELD;
        check_pushpull(&r);
    }
    check_lines(field, 0, bits, order, FF_BOUND_DCT2, reach);
    for (int i = 0; bits == 32 && i < LENGTH(sources); i++) {
        r.source = sources[i];
        check_typed_kernels(r);
    }
}

/* Antialiasing launches the kernel for the totals too. Without it, order 0 copies. */
static void check_resize_leaf(int ndim, int order, ff_bound bound, int bits, int64_t reach) {
    ff_resizing r = ff_resizing_make(ndim, order, bound);
    for (r.antialias[0] = order > 0; r.antialias[0] < 2; r.antialias[0]++) {
        release_arrays();
        const shape from = join((shape){ndim, {3, 2, 2}}, SHAPE(1));
        const shape to = join((shape){ndim, {2, 2, 2}}, SHAPE(1));
        array *in = random_array(from, bits, (layout){.reach = reach});
        expect_resized(RESIZE, random_array(to, bits, (layout){0}), in, &r);
    }
}

/* Opposite memory orders keep `ndim` axes of lines from being merged. A copy has no other axis. */
static void check_splinc_leaf(int ndim, int order, ff_bound bound, int bits, int64_t reach) {
    release_arrays();
    const shape s = {ndim + (order > 1), {3, 2, 2, 2}};
    ff_prefilter prefilter = ff_prefilter_make(1, order, bound);
    prefilter.axis[0] = 0;
    const array *field = random_array(s, bits, (layout){C_ORDER, false, reach});
    expect_prefilter(random_array(s, bits, (layout){.arrangement = FORTRAN_ORDER}), field,
                     &prefilter);
}

/* Each static boundary, and one that is not. */
static void check_resize_kernels(int bits, int64_t reach) {
    static const char *const names[] = {"zero", "replicate", "dct1", "dct2", "dst1", "dst2", "dft"};
    bool has_run_time = false;
    for (int bound = 0; bound < BOUNDS && !target.is_deterministic; bound++) {
        const bool is_static = strstr(ff_build_options(), names[bound]);
        if (!is_static && has_run_time) continue;
        has_run_time |= !is_static;
        for (int i = 0; i < FF_MAX_DIM * (FF_MAX_ORDER + 1); i++) {
            check_resize_leaf(1 + i % FF_MAX_DIM, i / FF_MAX_DIM, bound, bits, reach);
            check_splinc_leaf(1 + i % FF_MAX_DIM, i / FF_MAX_DIM, bound, bits, reach);
        }
    }
}

/* Pairs, small windows and large ones, for each size of label. */
static void check_label_kernels(int bits, int64_t reach) {
    const ff_resize_labels_options options = ff_resize_labels_options_make(1);
    const int types[] = {UINT8, INT16, INT32, UINT64}, sizes[] = {6, 10, 1600};
    for (int i = 0; i < 2 * LENGTH(sizes) && !reach; i++) {
        release_arrays();
        const int type = types[i % 2 + (bits == 64 ? 2 : 0)];
        array *labels = array_new(SHAPE(sizes[i / 2], 1), type, (layout){0});
        fill_with_labels(labels, 3, 2);
        expect_resized_labels(random_array(SHAPE(3, 1), type, (layout){0}), labels, &options);
    }
}

static void check_reg_kernels(int bits, int64_t reach) {
    check_reg_leaves(bits, reach);
    reg_params many_terms = plain_reg_params(MATVEC, FF_REG_FIELD, SHAPE(5), bits);
    many_terms.layout.reach = reach;
    many_terms.channels = 17;
    vary_penalties(&many_terms);
    check_reg(&many_terms);
    const ff_regulariser reg = plain_reg_params(MATVEC, FF_REG_FIELD, SHAPE(5), bits).reg;
    EXPECT_OK(
        ff_reg_kernel(target.ctx, &random_array(SHAPE(5, 1), bits, (layout){0})->tensor, &reg));
    for (int channels = 1; channels <= 5; channels++) {
        release_arrays();
        array *x = random_array(SHAPE(2, channels), bits, (layout){.reach = reach});
        const array *one = array_of(SHAPE(1), bits, LIST(1));
        EXPECT_OK(
            ff_sym_matvec(target.ctx, &x->tensor, &one->tensor, &x->tensor, FF_MODE_SUBTRACT));
        expect_values(x, scratch(x->count, sizeof(double)), 0);
    }
}

static void check_solver_kernels(int bits, int64_t reach) {
    solving p = {plain_reg_params(RELAX, FF_REG_FIELD, SHAPE(5), bits),
                 .solver = solver_of(SPECTRAL_METHOD, 1e-4)};
    const subject s = solve_subject(&p);
    expect_solved(&s, FF_CONVERGED);
    for (int ndim = 1; ndim <= FF_MAX_DIM; ndim++) {
        release_arrays();
        const shape grid = {ndim, {3, 3, 3}};
        const ff_deforming options = ff_deforming_make(ndim, FF_BOUND_DFT);
        array *u = array_new(join(grid, SHAPE(ndim)), bits, (layout){.reach = reach}),
              *out = random_array(u->shape, bits, (layout){0});
        array *determinant = random_array(join(grid, SHAPE(1)), bits, (layout){0});
        array_fill(u, 1);
        EXPECT_OK(ff_invert(target.ctx, &out->tensor, &u->tensor, &options, NULL));
        EXPECT_OK(ff_exp(target.ctx, &out->tensor, &u->tensor, &options));
        expect_values(out, u->value, 0);
        EXPECT_OK(ff_jacobian_det(target.ctx, &determinant->tensor, &u->tensor, &options));
        expect_values(determinant, u->value, 0);
    }
}

/* A transform with indices takes envelopes. The mesh and the curve are one segment. */
static void check_distance_kernels(int bits, int64_t reach) {
    release_arrays();
    const ff_measuring measuring = ff_measuring_make(1);
    array *out = random_array(SHAPE(2), bits, (layout){.reach = reach});
    const DLTensor *mask = &array_of(SHAPE(2), UINT8, LIST(0, 1))->tensor,
                   *points = &array_of(SHAPE(2, 2), bits, LIST(1, 0, 1, 1))->tensor;
    double ends[] = {0, 0, 2, 0};
    const ff_curve_search search = ff_curve_search_make(1, FF_BOUND_DCT2);
    const DLTensor vertices = ff_tensor_make(ends, dtype_of(64), 2, (int64_t[]){2, 2}),
                   faces = ff_tensor_make((int8_t[]){0, 1}, dtype_of(INT8), 2, (int64_t[]){1, 2});
    ff_mesh *mesh = NULL;
    EXPECT_OK(ff_mesh_create(NULL, &mesh, &vertices, &faces));
    for (int i = 0; i < 4; i++) {
        array_fill(out, 9);
        const array *found =
            random_array(i < 2 ? SHAPE(2, 1) : SHAPE(2), i < 3 ? INT32 : bits, (layout){0});
        if (i < 2)
            EXPECT_OK(ff_distance_transform(target.ctx, &out->tensor, i ? &found->tensor : NULL,
                                            mask, &measuring));
        if (i == 2)
            EXPECT_OK(ff_mesh_distance(target.ctx, &out->tensor, NULL, points, mesh, false));
        if (i == 3)
            EXPECT_OK(ff_curve_distance(target.ctx, &out->tensor, &found->tensor, points,
                                        &array_of(SHAPE(2, 2), bits, ends)->tensor, &search));
        expect_values(out, LIST(0, 1), 0);
    }
    ff_mesh_destroy(mesh);
}

CUDA_TEST(every_kernel_is_launched) {
    const int orders = target.is_deterministic ? 2 : FF_MAX_ORDER + 1;
    for (int ndim = 1; ndim <= FF_MAX_DIM; ndim++)
        for (int order = 0; order < orders; order++)
            for (int variant = 0; variant < 4; variant++)
                check_kernels_of(ndim, order, variant & 1 ? 64 : 32, variant & 2 ? WIDE_REACH : 0);
    void (*const checks[])(int, int64_t) = {check_resize_kernels, check_label_kernels,
                                            check_reg_kernels, check_solver_kernels,
                                            check_distance_kernels};
    for (int i = 0; i < 4 * LENGTH(checks); i++)
        checks[i / 4](i & 1 ? 64 : 32, i & 2 ? WIDE_REACH : 0);
#ifdef CUDA_HOST
    /* Where every order or boundary is static, nothing in one dimension takes the run-time leaf. */
    const bool all_static = strstr(ff_build_options(), "0 1 2 3 4 5 6 7") ||
                            strstr(ff_build_options(), "dct1 dct2 dft dst1 dst2 replicate zero");
    const char *missed = cuda_host_unlaunched_kernel();
    if (target.is_deterministic && !all_static) EXPECT(!missed, "%s was not launched", missed);
#endif
}
