/* Meshes and queries with bad arguments or too little memory, and at any thread count. */
#include "support/allocations.h"
#include "support/problems/mesh_shapes.h"

TEST(bad_meshes_are_refused) {
    ff_mesh *mesh = NULL;
    make_tetrahedron();
    EXPECT_FAILURE(create_mesh(NULL), FF_ERROR_ARGUMENT, "mesh is NULL");
    model.face[2][1] = 1000000000;
    EXPECT_FAILURE(create_mesh(&mesh), FF_ERROR_ARGUMENT,
                   "face 2 has the index 1000000000, but there are 4");
    model.face[2][1] = -1;
    EXPECT_FAILURE(create_mesh(&mesh), FF_ERROR_ARGUMENT, "face 2 has the index -1");
    model.vertex[1][0] = NAN;
    EXPECT_FAILURE(create_mesh(&mesh), FF_ERROR_ARGUMENT, "vertex 1 is not finite");
    model.faces = 0;
    EXPECT_FAILURE(create_mesh(&mesh), FF_ERROR_SHAPE, "expected at least one face");
    model.ndim = 1;
    EXPECT_FAILURE(create_mesh(&mesh), FF_ERROR_SHAPE, "expected (N, 2) or (N, 3)");
    ck_assert_ptr_null(mesh);
}

TARGET_TEST(queries_are_checked_and_the_same_on_any_threads) {
    const layout how = {.arrangement = FORTRAN_ORDER};
    ff_mesh *mesh = NULL;
    make_voxel_solid(3, BOUNDARY_FACES);
    EXPECT_OK(create_mesh(&mesh));
    subject s = mesh_subject(mesh, random_array(SHAPE(4, 5, 3), 64, how), how);
    expect_malformed_tensors_are_refused(&s);
    expect_overlaps_are_refused(&s);
    s.array[POINTS] = random_array(SHAPE(4, 5, 2), 64, how);
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "expected a last axis of 3, as in the mesh");
    s.array[POINTS] = random_array(SHAPE(5, 5, 3), 64, how);
    EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "distance: shape is (4, 5)");
    s = mesh_subject(mesh, random_points(SHAPE(target.is_emulated ? 300 : 20000), SIDE), how);
    EXPECT_OK(ff_context_set_threads(target.ctx, 1));
    if (!target.is_cuda) expect_allocation_failures_are_clean(&s);
    expect_same_bits_on_any_threads(&s);
    ff_mesh_destroy(mesh);
}

TEST(a_build_that_runs_out_of_memory_leaks_nothing) {
    for (int is_open = 0; is_open < 2; is_open++) {
        start_model(3);
        add_cube(0), add_cube(1);
        if (is_open) add_face(add_vertex(1e-9, 0, 0), add_vertex(9, 0, 0), add_vertex(0, -9, 0));
        if (is_open) remove_face(0);
        ff_status status = FF_ERROR_MEMORY;
        for (int request = 0; status != FF_OK; request++) {
            ff_mesh *mesh = NULL;
            track_malloc(request);
            status = create_mesh(&mesh);
            EXPECT((mesh != NULL) == (status == FF_OK), "request %d left a mesh", request);
            ff_mesh_destroy(mesh);
            expect_all_released();
            if (request < 20 || status != FF_OK)
                EXPECT_FAILURE(status, FF_ERROR_MEMORY, "out of host memory");
        }
    }
}
