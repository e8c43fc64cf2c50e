/* fastfields denoise: total variation (TV) denoising, which minimises |x - in|^2 / 2 + weight
 * TV(x).
 *
 * It uses iteratively reweighted least squares. Each iteration majorises TV at x by a weighted
 * membrane energy, and takes one Gauss-Seidel sweep on that. */
#include "backend.h"
#include "io/image.h"
#include "nonfinite.h"
#include "report.h"
#include "statistics.h"
#include "subcommands.h"

enum { WEIGHT, ITERATIONS, DTYPE, VERBOSE };
enum { DEFAULT_ITERATIONS = 16 };

#define WEIGHT_PER_NOISE 0.6

/* TV is smoothed to sqrt(|grad x|^2 + epsilon^2), in units of the weight, which keeps the system
 * well conditioned. */
#define TV_EPSILON 0.02

/* The noise's standard deviation, from the median absolute second difference along the longest
 * axis. Triples with two equal voxels are skipped, as they come from masked or synthetic
 * regions. */
static double noise_level(const struct array *image) {
    int axis = 0;
    for (int d = 1; d < 3; d++)
        if (image->shape[d] > image->shape[axis]) axis = d;
    const int64_t step = image->strides[axis];
    SCOPED_MEMORY double *sizes = allocate_zeros(MAX_SAMPLES, sizeof *sizes);
    size_t count = 0;
    for (int64_t k = 0; k < MAX_SAMPLES && k < image->count; k++) {
        const int64_t i = sample_index(image, k);
        if (i / step % image->shape[axis] + 2 >= image->shape[axis]) continue;
        const double a = array_get(image, i), b = array_get(image, i + step),
                     c = array_get(image, i + 2 * step);
        if (a != b && b != c && a != c && isfinite(a + b + c)) sizes[count++] = fabs(a - 2 * b + c);
    }
    return quantile(sizes, count, 0.5) / (0.6745 * sqrt(6));
}

static ff_regulariser membrane_of(const struct grid *grid) {
    ff_regulariser reg = ff_reg_field_make(3, FF_BOUND_DCT2);
    double finest = INFINITY;
    for (int d = 0; d < 3; d++)
        if (grid->shape[d] > 1) finest = fmin(finest, matrix_column_length(grid->to_world, d));
    for (int d = 0; d < 3; d++)
        if (grid->shape[d] > 1)
            reg.voxel_size[d] = matrix_column_length(grid->to_world, d) / finest;
    reg.membrane = 1;
    return reg;
}

/* The images are in units of the weight. */
static void minimise_tv(const struct backend *backend, struct array *x, struct array *noisy,
                        const struct grid *grid, int iterations) {
    const ff_regulariser reg = membrane_of(grid);
    SCOPED_ARRAY struct array weight = array_make(x->format, x->shape, 1),
                              one = array_make(x->format, (int64_t[]){1, 1, 1}, 1);
    float *w = weight.host;
    array_set(&one, 0, 1);
    array_upload(&one);
    array_upload(noisy);
    array_upload(x);
    for (int i = 0; i < iterations; i++) {
        report_progress("iteration", i, iterations);
        require(ff_reg_density(backend->ctx, TENSOR(&weight), TENSOR(x), NULL, &reg));
        array_download(&weight);
#pragma omp parallel for simd num_threads(ff_context_get_threads(backend->ctx))
        for (int64_t v = 0; v < weight.count; v++)
            w[v] = 1 / sqrtf(2 * w[v] + (float)(TV_EPSILON * TV_EPSILON));
        array_upload(&weight);
        require(ff_reg_relax(backend->ctx, TENSOR(x), TENSOR(noisy), TENSOR(&one), TENSOR(&weight),
                             &reg, 1));
    }
    report_progress("iteration", iterations, iterations);
    array_download(x);
}

static void denoise(const struct arguments *arguments) {
    const char *const *option = arguments->option;
    double weight = option[WEIGHT] ? parse_positive(option[WEIGHT], "--weight") : 0;
    const int iterations = option[ITERATIONS]
                               ? parse_integer(option[ITERATIONS], "--iterations", 1, 100000)
                               : DEFAULT_ITERATIONS;
    const struct voxel_type *real = voxel_type_real(false),
                            *type = option[DTYPE] ? voxel_type_from_name(option[DTYPE], "--dtype")
                                                  : real;
    SCOPED_BACKEND struct backend backend = backend_open(arguments->device, arguments->threads);
    SCOPED_READER struct reader in = reader_open(arguments->files[0], arguments->xform);
    reader_require_real(&in, "be denoised");
    if (header_has_labels(&in.header))
        fail(in.path, "holds labels, whose ids denoising would blend");
    const struct header header = header_derive(&in.header, &in.header.grid, type);
    struct writer writer = writer_open(arguments->files[1], &header);

    const struct format format = {backend.device, 3, real};
    require_memory(in.path, "its voxels", 3 * (double)real->bytes * (double)in.values_left);
    SCOPED_ARRAY struct array x = array_make(format, header.grid.shape, header.volumes);
    reader_read(&in, &x);
    if (!option[WEIGHT]) weight = WEIGHT_PER_NOISE * noise_level(&x) * sqrt((double)header.volumes);
    SCOPED(nonfinite_free) struct nonfinite nonfinite = nonfinite_fill(&x);
    for (int64_t i = 0; nonfinite.kind && i < x.count; i++)
        if (!isfinite(array_get(&x, i))) array_set(&x, i, 0);
    if (option[VERBOSE]) printf("weight: %.4g\n", weight);
    if (weight > 0) {
        SCOPED_ARRAY struct array noisy = array_make(format, header.grid.shape, header.volumes);
        array_add(&noisy, &x, 1 / weight);
        memcpy(x.host, noisy.host, (size_t)x.count * sizeof(float));
        minimise_tv(&backend, &x, &noisy, &header.grid, iterations);
        for (int64_t i = 0; i < x.count; i++) {
            ((float *)x.host)[i] *= (float)weight;
            if (!isfinite(((float *)x.host)[i]))
                fail(in.path, "has values too large for a weight of %g", weight);
        }
    }
    for (int64_t i = 0; nonfinite.kind && i < x.count; i++)
        if (nonfinite.kind[i]) array_set(&x, i, nonfinite_value(nonfinite.kind[i]));
    writer_write(&writer, &x);
}

const struct subcommand denoise_subcommand = {
    .name = "denoise",
    .files = "IN OUT",
    .min_files = 2,
    .max_files = 2,
    .summary = "Remove noise by total variation, jointly over the volumes of a series",
    .options =
        {
            [WEIGHT] = {"--weight", "W",
                        "TV weight, in IN's units (default: from its noise level)"},
            [ITERATIONS] = {"--iterations", "N",
                            "more converge further, as a large weight needs (default: 16)"},
            [DTYPE] = {"--dtype", "TYPE", "uint8 ... float64 (default: float32)"},
            [VERBOSE] = {"--verbose", NULL, "print the weight"},
        },
    .run = denoise,
};
