/* Small distance problems that between them launch every CUDA kernel. */
#include "support/kernels.h"
#include "support/estimate.h"

/* In the emulator, these lines take shared memory, the workspace and an envelope. */
static void transform_costs(int bits) {
    static const int lengths[] = {2, 6000, 6001};
    const ff_measuring measuring = {
        sizeof measuring, 1, FF_METRIC_L1, FF_FEATURES_COSTS, 0, {0}, {1}};
    for (int k = 0; k < LENGTH(lengths); k++) {
        array *costs = array_new(SHAPE(lengths[k]), bits, (layout){0});
        double *expected = copy_values(costs);
        for (int i = 0; i < lengths[k]; i++) {
            costs->value[i] = 2 * i;
            expected[i] = i;
        }
        array_store(costs);
        EXPECT_OK(
            ff_distance_transform(target.ctx, &costs->tensor, NULL, &costs->tensor, &measuring));
        expect_values(costs, expected, 0);
    }
}

/* The mesh and the curve are one segment. */
KERNEL_TEST(distance) {
    release_arrays();
    if (!span) transform_costs(bits);
    const ff_measuring measuring = ff_measuring_make(1);
    array *out = random_array(SHAPE(2), bits, (layout){.span = span});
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
