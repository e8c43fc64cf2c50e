/* What only the CUDA back end has: streams, graphs and workspace, and the absence of a GPU. */
#include <stdlib.h>

#include <cuda_runtime_api.h>

#include "support/allocations.h"
#include "support/problems/pushpull_builder.h"
#include "support/problems/solve.h"
#include "support/reference/filter.h"
#include "support/reference/resize.h"
#include "support/reference/splinc.h"

#define EXPECT_CUDA(call) EXPECT((call) == cudaSuccess, "%s failed", #call)

/* The stream does not wait for the NULL stream, on which arrays are stored. */
static cudaStream_t open_stream(void) {
    cudaStream_t stream = NULL;
    EXPECT_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    EXPECT_OK(ff_context_set_stream(target.ctx, stream));
    return stream;
}

static void call_and_wait(const subject *s) {
    EXPECT_CUDA(cudaDeviceSynchronize());
    EXPECT_OK(s->call(target.ctx, s));
    EXPECT_CUDA(cudaDeviceSynchronize());
}

static cudaGraphExec_t capture(cudaStream_t stream, const subject *s, ff_status *status) {
    cudaGraph_t graph = NULL;
    cudaGraphExec_t exec = NULL;
    EXPECT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    *status = s->call(target.ctx, s);
    EXPECT_CUDA(cudaStreamEndCapture(stream, &graph));
    if (*status == FF_OK) EXPECT_CUDA(cudaGraphInstantiate(&exec, graph, 0));
    EXPECT_CUDA(cudaGraphDestroy(graph));
    return exec;
}

/* A call, and the results that it gave when it was made directly. */
typedef struct {
    subject subject;
    double *result[MAX_ARGUMENTS];
    cudaGraphExec_t graph;
} recording;

static void overwrite_outputs(const subject *s) {
    for (int i = s->first_output; i < MAX_ARGUMENTS; i++)
        if (s->array[i]) array_fill(s->array[i], 77);
    EXPECT_CUDA(cudaDeviceSynchronize());
}

static recording record(cudaStream_t stream, subject s) {
    recording r = {.subject = s};
    EXPECT_OK(ff_context_set_stream(target.ctx, NULL));
    call_and_wait(&s);
    for (int i = s.first_output; i < MAX_ARGUMENTS; i++) {
        if (!s.array[i]) continue;
        array_load(s.array[i]);
        r.result[i] = copy_values(s.array[i]);
    }
    overwrite_outputs(&s);
    EXPECT_OK(ff_context_set_stream(target.ctx, stream));
    ff_status status = FF_OK;
    r.graph = capture(stream, &s, &status);
    EXPECT_OK(status);
    expect_all_untouched(&s);
    return r;
}

/* The subjects add up at most a few hundred terms below 1, in float64 unless the order is fixed. */
static void expect_results(const recording *r) {
    for (int i = r->subject.first_output; i < MAX_ARGUMENTS; i++)
        if (r->result[i])
            expect_values(r->subject.array[i], r->result[i], target.is_deterministic ? 0 : 1e-12);
    overwrite_outputs(&r->subject);
}

static void replay(cudaStream_t stream, const recording *r) {
    EXPECT_CUDA(cudaGraphLaunch(r->graph, stream));
    expect_results(r);
}

static void expect_stream_and_graph_agree(cudaStream_t stream, subject s) {
    const recording r = record(stream, s);
    replay(stream, &r);
    replay(stream, &r);
    EXPECT_CUDA(cudaGraphExecDestroy(r.graph));
    call_and_wait(&s);
    expect_results(&r);
}

static problem small_problem(operation op) {
    pushpull_params r = plain_params(op, SHAPE(9, 8), SHAPE(11, 25), 3, FF_BOUND_DCT2);
    r.source = AFFINE_DISPLACEMENT;
    r.bits = target.is_deterministic ? 32 : 64;
    return build_problem(&r);
}

static ff_status exponentiate(ff_context *ctx, const subject *s) {
    return ff_exp(ctx, &s->array[1]->tensor, &s->array[0]->tensor, s->options);
}

static ff_status invert_with_a_report(ff_context *ctx, const subject *s) {
    return ff_invert(ctx, &s->array[1]->tensor, &s->array[0]->tensor, s->options,
                     &(ff_invert_report){0});
}

CUDA_TEST(a_call_that_waits_runs_on_its_stream_but_refuses_capture) {
    cudaStream_t stream = open_stream();
    const ff_deforming options = ff_deforming_make(2, FF_BOUND_DCT2);
    subject deform = {exponentiate,
                      &options,
                      {random_array(SHAPE(4, 5, 2), 64, (layout){0}),
                       random_array(SHAPE(4, 5, 2), 64, (layout){0})},
                      {"u", "out"},
                      1};
    expect_stream_and_graph_agree(stream, deform);
    deform.call = invert_with_a_report;
    solving p = {plain_reg_params(RELAX, FF_REG_FIELD, SHAPE(4, 5), 64),
                 .solver = solver_of(SPECTRAL_METHOD, 1e-10)};
    const subject waiting[] = {deform, solve_subject(&p)};
    for (int i = 0; i < LENGTH(waiting); i++) {
        ff_status status = FF_OK;
        capture(stream, &waiting[i], &status);
        EXPECT_FAILURE(status, FF_ERROR_ARGUMENT, "a graph cannot capture it");
        call_and_wait(&waiting[i]);
    }
    ck_assert_int_eq(p.reports[0].outcome, FF_CONVERGED);
    EXPECT_OK(ff_context_set_stream(target.ctx, NULL));
    EXPECT_CUDA(cudaStreamDestroy(stream));
}

CUDA_TEST(every_call_runs_on_its_stream_and_in_a_graph) {
    cudaStream_t stream = open_stream();
    for (operation op = 0; op < OPERATIONS; op++) {
        const problem p = small_problem(op);
        expect_stream_and_graph_agree(stream, subject_of(&p));
    }
    problem coarse = small_problem(PULL_BACKWARD);
    coarse.at.coarse_order = 3; /* with a control point for every point */
    expect_stream_and_graph_agree(stream, subject_of(&coarse));
    const ff_prefilter cubic = ff_prefilter_make(2, 3, FF_BOUND_DCT1);
    array *field = random_array(SHAPE(50, 9, 2), 32, random_layout());
    array *out = random_array(field->shape, 32, random_layout());
    expect_stream_and_graph_agree(stream, prefilter_subject(out, field, &cubic));
    for (reg_operation op = 0; op < RELAX; op++) {
        reg_params r = plain_reg_params(op, FF_REG_FIELD, SHAPE(4, 7), 64);
        r.channels = 18;
        vary_penalties(&r);
        expect_stream_and_graph_agree(stream, reg_subject(&r));
    }
    ff_resizing smooth = ff_resizing_make(2, 3, FF_BOUND_DFT);
    smooth.antialias[0] = true;
    array *small = random_array(SHAPE(20, 13, 2), 32, random_layout());
    expect_stream_and_graph_agree(stream, resize_subject(RESIZE, small, field, &smooth));
    expect_stream_and_graph_agree(stream, resize_subject(RESTRICT, out, small, &smooth));
    EXPECT_CUDA(cudaStreamDestroy(stream));
}

CUDA_TEST(a_graph_keeps_its_own_copy_of_a_filters_weights) {
    cudaStream_t stream = open_stream();
    for (int length = 3; length < 1000; length *= 15) {
        double *weights = scratch(length, sizeof *weights);
        for (int t = 0; t < length; t++) weights[t] = random_real(-1, 1);
        ff_filter_options filter = ff_filter_options_make(2, FF_BOUND_REPLICATE);
        filter.transpose = true;
        for (int d = 0; d < 2; d++) filter.kernel[d] = weights, filter.length[d] = length;
        array *field = random_array(SHAPE(4, 400, 1), 32, (layout){0});
        array *out = random_array(field->shape, 32, (layout){0});
        const recording r = record(stream, filter_subject(CORRELATE, out, field, &filter));
        memset(weights, 0, (size_t)length * sizeof *weights);
        replay(stream, &r);
        EXPECT_CUDA(cudaGraphExecDestroy(r.graph));
    }
    EXPECT_OK(ff_context_set_stream(target.ctx, NULL));
    EXPECT_CUDA(cudaStreamDestroy(stream));
}

CUDA_TEST(a_warm_workspace_allocates_nothing) {
    for (operation op = 0; op < OPERATIONS; op++) {
        const problem p = small_problem(op);
        track_allocations(NO_FAILURE);
        run(&p);
        const int requests = allocations.requests;
        const bool scatters = op == PUSH || op == COUNT;
        ck_assert_int_eq(requests > 0, is_backward(op) || (scatters && target.is_deterministic));
        expect_reference(&p);
        ck_assert_int_eq(allocations.requests, requests);
        expect_all_released();
    }
}

CUDA_TEST(a_cold_workspace_refuses_capture) {
    cudaStream_t stream = open_stream();
    const problem p = small_problem(PULL_BACKWARD);
    const subject s = subject_of(&p);
    ff_status status = FF_OK;
    capture(stream, &s, &status);
    EXPECT_FAILURE(status, FF_ERROR_MEMORY, "during graph capture");
    expect_all_untouched(&s);
    EXPECT_CUDA(cudaStreamDestroy(stream));
}

static void *pool_allocate(void *pool, size_t bytes) {
    const array *memory = pool;
    return bytes <= (size_t)memory->count * 8 ? memory->tensor.data : NULL;
}

static void pool_release(void *pool, void *memory) {
    ck_assert_ptr_eq(memory, ((const array *)pool)->tensor.data);
}

CUDA_TEST(a_capturable_allocator_fills_a_cold_workspace) {
    cudaStream_t stream = open_stream();
    const problem p = small_problem(COUNT_BACKWARD);
    recording r = record(stream, subject_of(&p));
    EXPECT_CUDA(cudaGraphExecDestroy(r.graph));
    ff_allocator pool =
        ff_allocator_make(pool_allocate, pool_release, random_array(SHAPE(4096), 64, (layout){0}));
    pool.capturable = true;
    EXPECT_OK(ff_context_set_allocator(target.ctx, kDLCUDA, &pool));
    ff_status status = FF_OK;
    r.graph = capture(stream, &r.subject, &status);
    EXPECT_OK(status);
    replay(stream, &r);
    EXPECT_OK(ff_context_set_allocator(target.ctx, kDLCUDA, NULL));
    EXPECT_CUDA(cudaGraphExecDestroy(r.graph));
    EXPECT_CUDA(cudaStreamDestroy(stream));
}

static void *unmapped_address(int64_t number) {
    return (void *)(number << 44); /* NOLINT(performance-no-int-to-ptr) */
}

static void *allocate_unmapped(void *user, size_t bytes) {
    return bytes > 0 ? user : NULL;
}

static void release_unmapped(void *user, void *memory) {
    ck_assert_ptr_eq(memory, user);
}

/* The graph is never launched, so neither the arrays nor the workspace need exist. */
static void expect_valid_launches(cudaStream_t stream, filter_kind kind, shape s, int bits,
                                  const ff_filter_options *filter) {
    array *arrays[2];
    for (int i = 0; i < 2; i++) {
        arrays[i] = random_array(SHAPE(1, 1, 1, 1), bits, (layout){0});
        arrays[i]->tensor.data = unmapped_address(2 + i);
        arrays[i]->tensor.shape = s.size;
        arrays[i]->tensor.strides = NULL;
    }
    const subject call = filter_subject(kind, arrays[0], arrays[1], filter);
    ff_status status = FF_OK;
    cudaGraphExec_t graph = capture(stream, &call, &status);
    EXPECT_OK(status);
    EXPECT_CUDA(cudaGraphExecDestroy(graph));
}

/* Between two passes, planes may be further apart than in either array, and than 32 bits reach. */
CUDA_TEST(a_filter_of_a_huge_array_has_valid_launches) {
    static const int types[] = {32, 64, UINT8};
    cudaStream_t stream = open_stream();
    ff_allocator pool = ff_allocator_make(allocate_unmapped, release_unmapped, unmapped_address(1));
    pool.capturable = true;
    EXPECT_OK(ff_context_set_allocator(target.ctx, kDLCUDA, &pool));
    ff_filter_options filter = ff_filter_options_make(3, FF_BOUND_DCT2);
    for (int d = 0; d < 3; d++) filter.length[d] = d == 0 ? 3 : 75;
    expect_valid_launches(stream, BOX, SHAPE(3, 25000, 25000, 1), UINT8, &filter);
    for (int trial = 0; trial < trials(500); trial++) {
        release_arrays();
        shape s = SHAPE(1, 1, 1, 1);
        for (int i = random_int(1, 7); i > 0; i--) s.size[random_int(0, 3)] *= random_int(1, 50);
        const filter_kind kind = random_int(0, FILTERS - 1);
        filter = random_filter(kind, random_int(1, 3), one_in(2) ? 12 : one_in(2) ? 50 : 3000);
        expect_valid_launches(stream, kind, s, RANDOM_ITEM(types), &filter);
    }
    EXPECT_OK(ff_context_set_allocator(target.ctx, kDLCUDA, NULL));
    EXPECT_CUDA(cudaStreamDestroy(stream));
}

/* A deterministic count of one point, whose workspace grows with the field. */
static void count_onto(int64_t voxels) {
    array *out = random_array(SHAPE(voxels, 1), 32, (layout){C_ORDER, false, 0});
    array *grid = array_of(SHAPE(1, 1), 32, LIST(0.5));
    const ff_coords at = ff_coords_grid(&grid->tensor);
    const ff_sampling linear = ff_sampling_make(1, FF_BOUND_ZERO);
    EXPECT_CUDA(cudaDeviceSynchronize());
    EXPECT_OK(ff_count(target.ctx, &out->tensor, &at, &linear));
    EXPECT_CUDA(cudaDeviceSynchronize());
}

CUDA_TEST(growing_keeps_only_the_workspace_of_graphs) {
    if (!target.is_deterministic) return;
    cudaStream_t stream = open_stream();
    const problem p = small_problem(PUSH);
    track_allocations(NO_FAILURE);
    const recording r = record(stream, subject_of(&p));
    const size_t captured = allocations.bytes;
    for (int64_t voxels = 1000; voxels <= 3000; voxels += 1000) {
        count_onto(voxels);
        ck_assert_uint_eq(allocations.bytes, captured + 8 * voxels);
    }
    replay(stream, &r);
    EXPECT_CUDA(cudaGraphExecDestroy(r.graph));
    expect_all_released();
    EXPECT_CUDA(cudaStreamDestroy(stream));
}

/* Reads on the NULL stream, which does not wait for the others. */
static uint32_t first_bits(const array *a) {
    uint32_t bits = 0;
    EXPECT_CUDA(cudaMemcpy(&bits, (char *)a->tensor.data + a->tensor.byte_offset, sizeof bits,
                           cudaMemcpyDeviceToHost));
    return bits;
}

CUDA_TEST(workspace_in_use_is_neither_freed_nor_given_to_another_stream) {
    const problem p = small_problem(COUNT_BACKWARD);
    const array *result = p.array[TO_AFFINE];
    problem other = p;
    other.array[TO_AFFINE] = random_array(result->shape, result->bits, (layout){0});
    const subject s = subject_of(&p);
    call_and_wait(&s);
    const uint32_t finished = first_bits(result);
    const ff_allocator pool =
        ff_allocator_make(pool_allocate, pool_release, random_array(SHAPE(4096), 64, (layout){0}));
    enum { FREE, CALL_ON_ANOTHER_STREAM, RELEASE_ON_ANOTHER_STREAM, EVENTS };
    for (int event = 0; event < EVENTS; event++) {
        EXPECT_OK(ff_context_set_allocator(target.ctx, kDLCUDA, event == FREE ? NULL : &pool));
        overwrite_outputs(&s);
        cudaStream_t first = open_stream();
        EXPECT_OK(call_in(target.ctx, &p));
        cudaStream_t last = event == FREE ? first : open_stream();
        EXPECT_OK(event == CALL_ON_ANOTHER_STREAM
                      ? call_in(target.ctx, &other)
                      : ff_context_set_allocator(target.ctx, kDLCUDA, NULL));
        ck_assert_uint_eq(first_bits(result), finished);
        EXPECT_CUDA(cudaDeviceSynchronize());
        if (last != first) EXPECT_CUDA(cudaStreamDestroy(last));
        EXPECT_CUDA(cudaStreamDestroy(first));
    }
}

CUDA_TEST(a_null_context_provides_its_own_workspace) {
    const problem p = small_problem(COUNT_BACKWARD);
    expect_reference(&p);
    const double *expected = copy_values(p.array[TO_AFFINE]);
    array_fill(p.array[TO_AFFINE], 77);
    EXPECT_OK(call_in(NULL, &p));
    expect_bits(p.array[TO_AFFINE], expected);
}

CUDA_TEST(a_workspace_larger_than_the_gpu_is_out_of_memory) {
    if (!target.is_deterministic) return;
    problem p = small_problem(COUNT);
    /* The call must fail before it touches this, most of which does not exist. */
    int64_t size[] = {1 << 20, 1 << 20, 1};
    DLTensor out = p.array[TO_FIELD]->tensor;
    out.data = (void *)(INT64_C(1) << 60); /* NOLINT(performance-no-int-to-ptr) */
    out.shape = size;
    out.strides = NULL;
    EXPECT_FAILURE(ff_count(target.ctx, &out, &p.at, &p.sampling), FF_ERROR_MEMORY, "CUDA memory");
    expect_reference(&p);
}

/* A real driver reads CUDA_VISIBLE_DEVICES once, so there it must be empty from the start. */
TEST(a_missing_device_is_reported) {
#ifdef CUDA_HOST
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
#else
    if (has_cuda_device()) return;
#endif
    problem p = small_problem(PULL);
    const subject s = subject_of(&p);
    for (int i = 0; i < ROLES; i++)
        if (p.array[i]) p.array[i]->tensor.device.device_type = kDLCUDA;
    const ff_status status = s.call(NULL, &s);
#ifdef CUDA_HOST
    unsetenv("CUDA_VISIBLE_DEVICES");
#endif
    EXPECT_FAILURE(status, FF_ERROR_NO_DEVICE, "no CUDA driver or device");
    expect_all_untouched(&s);
}
