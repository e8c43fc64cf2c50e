/* Fuzzes the library's arguments: they start out valid, and the fuzzer's bytes mutate them.
 *
 * Each tensor has exactly the memory that it describes. The checks are that an input never changes,
 * and that a refused call gives a message and writes nothing. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <fastfields/fastfields.h>

enum { MAX_TENSORS = 12, MAX_AXES = 8, MAX_SPAN = 1 << 14 };

static const uint8_t *next, *end;

static int choose(int count) {
    return next < end ? *next++ % count : 0;
}

static bool is_mutated(void) {
    return choose(256) >= 248;
}

#define ANY_OF(list) (list)[choose(sizeof(list) / sizeof *(list))]

static double extreme_real(void) {
    static const double extreme[] = {0,      -0.0,   NAN,    INFINITY, -INFINITY, 1e300,
                                     -1e300, 3e38,   1e-300, 1e-44,    0x1p31,    -0x1p31,
                                     0x1p22, 0x1p53, 0x1p63, -1};
    return ANY_OF(extreme);
}

static double real(double valid) {
    return is_mutated() ? extreme_real() : valid;
}

static double positive(void) {
    return real((1 + choose(16)) / 4.0);
}

static int32_t option(int count) {
    static const int32_t extreme[] = {-1, 8, 9, 1 << 30, INT32_MIN};
    return is_mutated() ? ANY_OF(extreme) : choose(count);
}

/* What the valid arguments of one call have in common. */
static struct {
    int ndim, bits;
    int64_t batch, channels, size[2][3];
    int count;
    struct tensor {
        DLTensor tensor;
        int64_t shape[MAX_AXES], strides[MAX_AXES];
        char *memory, *copy;
        size_t bytes;
        bool is_output;
    } made[MAX_TENSORS];
} call;

static void fill(struct tensor *t) {
    const DLDataType type = t->tensor.dtype;
    const int step = choose(32), period = 1 + choose(64);
    const double extreme = real(0.5);
    for (size_t i = 0; i < t->bytes / (type.bits / 8); i++) {
        const double value = i % period == 0 ? extreme : (double)(i * step % 23) / 4 - 1;
        if (type.code == kDLFloat && type.bits == 64)
            ((double *)t->memory)[i] = value;
        else if (type.code == kDLFloat && type.bits == 32)
            ((float *)t->memory)[i] = (float)value;
        else
            t->memory[i * (type.bits / 8)] = (char)(i * step % 3);
    }
}

/* Invalid descriptions, which need no memory behind them. */
static void make_invalid(struct tensor *t) {
    static const int64_t huge[] = {-1, INT64_MIN, INT64_MAX, FF_MAX_ELEMENTS + 1};
    const int axis = choose(MAX_AXES);
    switch (choose(6)) {
    case 0: t->shape[axis] = ANY_OF(huge); break;
    case 1: t->strides[axis] = choose(2) ? INT64_MIN : INT64_MAX; break;
    case 2: t->tensor.data = NULL; break;
    case 3: t->tensor.dtype.lanes = (uint16_t)(2 * choose(2)); break;
    case 4: t->tensor.ndim = choose(2) ? -1 : 65; break;
    default: t->tensor.device.device_type = (DLDeviceType)choose(16);
    }
}

/* A tensor whose axes are the pattern's letters: b for batch, s and p for each spatial and point
 * axis, c for channels, d for ndim, e for ndim + 1, h and m for packed matrices of d and c, and a
 * digit for that size. A leading ! marks an output, ? one that may be NULL, and # integers. */
static const DLTensor *tensor(const char *pattern) {
    if (strchr(pattern, '?') ? choose(2) : is_mutated()) return NULL;
    const bool is_new = call.count == 0 || !is_mutated();
    struct tensor *t = &call.made[is_new ? call.count++ : choose(call.count)];
    t->is_output |= strchr(pattern, '!') != NULL;
    if (!is_new) return &t->tensor;
    int rank = 0;
    for (const char *c = pattern + strspn(pattern, "!?#"); *c; c++) {
        const int64_t d = call.ndim, n = call.channels;
        const int64_t sizes[] = {call.batch,      n, d, d + 1, d * (d + 1) / 2,
                                 n * (n + 1) / 2, 1, 2, 3,     5};
        static const char letters[] = "bcdehm1235";
        for (int a = 0; (*c == 's' || *c == 'p') && a < d; a++)
            t->shape[rank++] = call.size[*c == 'p'][a];
        if (strchr(letters, *c)) t->shape[rank++] = sizes[strchr(letters, *c) - letters];
    }
    if (is_mutated()) rank = choose(MAX_AXES + 1);
    if (is_mutated()) t->shape[choose(MAX_AXES)] = choose(6);
    DLDataType type = strchr(pattern, '#') ? ff_dtype(kDLInt, 32) : ff_dtype(kDLFloat, call.bits);
    if (is_mutated()) type = ff_dtype((DLDataTypeCode)choose(6), 8 << choose(4));

    int64_t span = 1, first = 0;
    for (int i = 0, rotation = choose(MAX_AXES); i < rank; i++) {
        const int a = rank - 1 - (i + rotation) % rank;
        if (span * t->shape[a] > MAX_SPAN) t->shape[a] = 1;
        t->strides[a] = is_mutated() ? (choose(5) - 2) * span + choose(2) : span;
        const int64_t extent = t->shape[a] ? (t->shape[a] - 1) * t->strides[a] : 0;
        span += llabs(extent);
        first -= extent < 0 ? extent : 0;
    }
    t->bytes = (size_t)span * (type.bits / 8);
    t->memory = calloc(t->bytes, 1);
    t->tensor = (DLTensor){t->memory,
                           {kDLCPU, 0},
                           rank,
                           type,
                           t->shape,
                           t->strides,
                           (uint64_t)first * (type.bits / 8)};
    fill(t);
    t->copy = memcpy(malloc(t->bytes), t->memory, t->bytes);
    if (is_mutated()) make_invalid(t);
    return &t->tensor;
}

static void mutate_size(uint64_t *size) {
    if (is_mutated()) *size = (uint64_t)choose((int)*size);
}

static ff_status call_pushpull(void) {
    ff_sampling s = ff_sampling_make(option(8), option(7));
    for (int d = 1; d < FF_MAX_DIM && choose(2); d++)
        s.order[d] = option(8), s.bound[d] = option(7);
    s.extrapolate = option(5), s.mode = option(3), s.ties = option(3), s.abs = choose(2);
    s.margin = real(0.05), s.fill = real(0);
    const DLTensor *points = tensor("?bpd");
    ff_coords at = choose(2) ? ff_coords_grid(points) : ff_coords_displacement(points);
    at.affine = tensor("?bde");
    at.units = is_mutated() ? option(3) : 0;
    at.coarse_order = choose(4) == 3 ? option(8) : 0;
    at.coarse_affine = at.coarse_order ? tensor("?de") : NULL;
    for (int d = 0; d < FF_MAX_DIM; d++)
        at.points_shape[d] = is_mutated() ? -choose(3) : call.size[1][d];
    mutate_size(choose(2) ? &s.size : &at.size);
    switch (choose(10)) {
    case 0: return ff_pull(NULL, tensor("!bpc"), tensor("bsc"), &at, &s);
    case 1: return ff_pull_labels(NULL, tensor("!#bpc"), tensor("#bsc"), &at, &s);
    case 2: return ff_push(NULL, tensor("!bsc"), tensor("bpc"), &at, &s);
    case 3: return ff_count(NULL, tensor("!bs1"), &at, &s);
    case 4: return ff_grad(NULL, tensor("!bpcd"), tensor("bsc"), &at, &s);
    case 5: return ff_hess(NULL, tensor("!bpch"), tensor("bsc"), &at, &s);
    case 6:
        return ff_count_backward(NULL, tensor("!?bpd"), tensor("!?bde"), tensor("bs1"), &at, &s);
    case 7:
        return ff_pull_backward(NULL, tensor("!?bsc"), tensor("!?bpd"), tensor("!?bde"),
                                tensor("bpc"), tensor("bsc"), &at, &s);
    case 8:
        return ff_push_backward(NULL, tensor("!?bpc"), tensor("!?bpd"), tensor("!?bde"),
                                tensor("bsc"), tensor("bpc"), &at, &s);
    default:
        return ff_grad_backward(NULL, tensor("!?bsc"), tensor("!?bpd"), tensor("!?bde"),
                                tensor("bpcd"), tensor("bsc"), &at, &s);
    }
}

static int32_t ndim_option(void) {
    return is_mutated() ? option(10) : call.ndim;
}

static ff_status call_splinc(void) {
    ff_prefilter p = ff_prefilter_make(ndim_option(), option(8), option(7));
    if (is_mutated()) p.axis[choose(3)] = option(8) / 2;
    p.transpose = choose(2);
    mutate_size(&p.size);
    return ff_spline_coeff(NULL, tensor("!bsc"), tensor("bsc"), &p);
}

static ff_status call_resize(void) {
    ff_resizing r = ff_resizing_make(ndim_option(), 0, 0);
    for (int d = 0; d < FF_MAX_DIM; d++) {
        r.order[d] = option(8), r.bound[d] = option(7), r.anchor[d] = option(5);
        r.antialias[d] = choose(2), r.scale[d] = positive(), r.shift[d] = real(choose(64) - 32);
    }
    r.mode = option(3);
    mutate_size(&r.size);
    return (choose(2) ? ff_resize : ff_restrict)(NULL, tensor("!bpc"), tensor("bsc"), &r);
}

static ff_status call_resize_labels(void) {
    ff_resize_labels_options r = ff_resize_labels_options_make(ndim_option());
    for (int d = 0; d < FF_MAX_DIM; d++)
        r.anchor[d] = option(5), r.scale[d] = positive(), r.shift[d] = real(choose(64) - 32);
    mutate_size(&r.size);
    return ff_resize_labels(NULL, tensor("!#bpc"), tensor("#bsc"), &r);
}

static ff_status call_reg(void) {
    ff_regulariser r = ff_regulariser_make(option(2), ndim_option(), 0);
    double *const penalties[] = {&r.absolute, &r.membrane, &r.bending, &r.shears, &r.div};
    for (int i = 0; i < (r.kind ? 5 : 3); i++) *penalties[i] = choose(2) ? positive() : 0;
    for (int d = 0; d < FF_MAX_DIM; d++) r.bound[d] = option(8), r.voxel_size[d] = positive();
    const ff_penalties each[3] = {{positive(), 0, 1}, {0, positive(), 0}};
    if (choose(4) == 3) r.per_channel = each, r.channels = choose(5) - 1;
    if (r.kind) call.channels = call.ndim;
    r.mode = option(3);
    ff_solver solver = ff_solver_make(real(1e-3));
    solver.method = option(5), solver.preconditioner = option(3);
    solver.max_iterations = choose(6) - 1, solver.warm_start = choose(2);
    mutate_size(choose(2) ? &r.size : &solver.size);
    const DLTensor *h = tensor(choose(2) ? "?bsm" : "?1"), *w = tensor(choose(2) ? "?bsc" : "?bs1");
    switch (choose(8)) {
    case 0: return ff_reg_matvec(NULL, tensor("!bsc"), tensor("bsc"), h, w, &r);
    case 1: return ff_reg_diag(NULL, tensor("!bsc"), w, &r);
    case 2: return ff_reg_kernel(NULL, tensor(r.kind ? "!sdd" : "!sc"), &r);
    case 3: return ff_reg_energy(NULL, tensor("!b"), tensor("bsc"), w, &r);
    case 4: return ff_reg_density(NULL, tensor("!bs1"), tensor("bsc"), tensor("?bsc"), &r);
    case 5: return ff_reg_precond(NULL, tensor("!bsc"), tensor("bsc"), h, w, &r);
    case 6: return ff_reg_relax(NULL, tensor("!bsc"), tensor("bsc"), h, w, &r, choose(4) - 1);
    default: return ff_solve(NULL, tensor("!bsc"), tensor("bsc"), h, w, &r, &solver, NULL);
    }
}

static ff_status call_posdef(void) {
    const char *matrix = choose(2) ? "bsc" : "bsm";
    switch (choose(4)) {
    case 0: return ff_sym_matvec(NULL, tensor("!bsc"), tensor(matrix), tensor("bsc"), option(3));
    case 1:
        return ff_sym_matvec_backward(NULL, tensor("!bsm"), tensor("bsc"), tensor("bsc"),
                                      option(3));
    case 2: return ff_sym_solve(NULL, tensor("!bsc"), tensor(matrix), tensor("bsc"), tensor("?c"));
    default: return ff_sym_invert(NULL, tensor("!bsm"), tensor(matrix));
    }
}

static ff_status call_deform(void) {
    ff_deforming d = ff_deforming_make(ndim_option(), option(8));
    d.bound[1] = option(8), d.steps = option(4), d.max_iterations = choose(6) - 1;
    d.tolerance = real(1e-3);
    mutate_size(&d.size);
    ff_invert_report report;
    switch (choose(4)) {
    case 0: return ff_compose(NULL, tensor("!bsd"), tensor("bsd"), tensor("sd"), &d);
    case 1: return ff_exp(NULL, tensor("!bsd"), tensor("bsd"), &d);
    case 2: return ff_jacobian_det(NULL, tensor("!bs1"), tensor("bsd"), &d);
    default: return ff_invert(NULL, tensor("!bsd"), tensor("bsd"), &d, &report);
    }
}

static ff_status call_transform(void) {
    ff_measuring m = ff_measuring_make(call.ndim);
    m.ndim = ndim_option(), m.metric = option(2), m.features = option(3), m.squared = choose(2);
    for (int d = 0; d < FF_MAX_DIM; d++) m.spacing[d] = positive();
    if (is_mutated()) m.axis[choose(3)] = option(8) / 2;
    mutate_size(&m.size);
    return ff_distance_transform(NULL, tensor("!bs"), tensor("!?#bsd"),
                                 tensor(m.features == FF_FEATURES_COSTS ? "bs" : "#bs"), &m);
}

static ff_status call_mesh(void) {
    ff_mesh *mesh = NULL;
    ff_status status = ff_mesh_create(NULL, &mesh, tensor("5d"), tensor("#cd"));
    if (status == FF_OK)
        status =
            ff_mesh_distance(NULL, tensor("!bp"), tensor("!?#bp"), tensor("bpd"), mesh, choose(2));
    ff_mesh_destroy(mesh);
    return status;
}

static ff_status call_curve(void) {
    ff_curve_search s = ff_curve_search_make(option(8), option(7));
    s.samples = option(5), s.refinement = option(3), s.max_iterations = choose(6) - 1;
    s.tolerance = real(1e-8), s.times = tensor("?5");
    mutate_size(&s.size);
    return ff_curve_distance(NULL, tensor("!bc"), tensor("!bc"), tensor("bcd"), tensor("cd"), &s);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static ff_status (*const surfaces[])(void) = {
        call_pushpull, call_splinc,    call_resize, call_reg,   call_posdef,
        call_deform,   call_transform, call_mesh,   call_curve, call_resize_labels};
    static const int64_t sizes[] = {3, 1, 2, 5, 4, 7, 17, 33, 0};
    next = data, end = data + size;
    memset(&call, 0, sizeof call);
    call.ndim = 1 + choose(3), call.bits = 32 << choose(2);
    call.batch = ANY_OF(sizes) % 4, call.channels = ANY_OF(sizes) % 18;
    for (int i = 0; i < 6; i++) call.size[i / 3][i % 3] = ANY_OF(sizes);
    const ff_status status = ANY_OF(surfaces)();
    if (status != FF_OK && !*ff_last_error()) abort();
    for (struct tensor *t = call.made; t < call.made + call.count; t++) {
        const bool may_change = status == FF_OK && t->is_output;
        if (!may_change && memcmp(t->memory, t->copy, t->bytes) != 0) abort();
        free(t->memory);
        free(t->copy);
    }
    return 0;
}
