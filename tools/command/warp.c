#include <time.h>

#include "affine_file.h"
#include "field.h"
#include "picture.h"
#include "report.h"
#include "resample.h"
#include "subcommands.h"

enum { LIKE, AFFINE, FIELD, FIELD_KIND, ORDER, BOUND, DTYPE, PNG, VERBOSE };

struct method {
    int order;
    ff_bound bound;
    const struct voxel_type *type;
    bool labels;
};

struct geometry {
    int ndim;
    struct grid out;     /* as it is written */
    struct grid sampled; /* the same, but flattened under a 2-D transform */
    matrix to_input;     /* from its voxels to the input's */
};

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static struct method choose_method(const char *const *option, const struct reader *in) {
    bool labels = header_has_labels(&in->header);
    struct method method = {.order = labels ? 0 : 1, .labels = labels};
    if (option[ORDER]) method.order = parse_integer(option[ORDER], "--order", 0, FF_MAX_ORDER);
    if (labels && method.order > 0)
        fail(in->path, "holds labels (intent %d), whose ids --order %d would blend",
             in->header.raw.intent_code, method.order);
    method.bound = method.order > 1 ? FF_BOUND_DCT1 : FF_BOUND_REPLICATE;
    if (option[BOUND] && ff_bound_from_name(&method.bound, option[BOUND]) != FF_OK)
        fail_usage("--bound", "%s", ff_last_error());
    method.type = labels ? in->header.type : voxel_type_from_code(DT_FLOAT32);
    if (option[DTYPE]) method.type = voxel_type_from_name(option[DTYPE], "--dtype");
    return method;
}

static struct field open_field(const struct arguments *arguments) {
    const char *const *option = arguments->option;
    int kind = parse_either(option[FIELD_KIND], "--field-kind", "itk", "spm");
    if (option[FIELD]) return field_open(option[FIELD], (enum field_kind)kind, arguments->xform);
    if (option[FIELD_KIND]) fail_usage("--field-kind", "needs --field");
    return (struct field){0};
}

static struct geometry find_geometry(const struct arguments *arguments, const struct reader *in,
                                     const struct field *field) {
    const char *const *option = arguments->option;
    struct affine affine = {matrix_identity(), field->ndim};
    if (option[AFFINE]) affine = affine_read(option[AFFINE]);
    if (option[FIELD] && affine.ndim != field->ndim)
        fail(option[AFFINE], "is %d-D, but %s is %d-D", affine.ndim, option[FIELD], field->ndim);

    const struct reader *model = option[FIELD] ? &field->reader : in;
    struct grid out = option[LIKE] ? read_grid(option[LIKE], arguments->xform) : model->header.grid;
    struct grid source = in->header.grid, sampled = out;
    if (affine.ndim == 2) {
        source = grid_flatten(&source, in->path);
        sampled = grid_flatten(&out, option[LIKE] ? option[LIKE] : model->path);
    }
    matrix to_input = grid_map(&sampled, affine.map, &source);
    /* As in ITK, a 2-D image has no height above its plane until a 3-D transform gives it one. */
    bool is_parallel = out.shape[2] == 1 && hypot(to_input.m[2][0], to_input.m[2][1]) < 1e-4;
    bool planar = affine.ndim == 2 || (!affine.ndim && in->header.raw.dim[0] <= 2 && is_parallel);
    return (struct geometry){planar ? 2 : 3, out, sampled, to_input};
}

/* Order 0 only copies, so whole numbers that it would change are most likely ids. */
static bool ids_survive(const struct array *volume, const struct reader *in,
                        const struct method *method) {
    void (*complain)(const char *, const char *, ...) = method->labels ? fail : report_warning;
    for (int64_t i = 0; i < volume->count; i++) {
        double id = array_get(volume, i);
        if (in->header.type->is_integer && fabs(id) >= 0x1p53)
            complain(in->path, "holds values of 2^53 or more, which cannot be kept exact");
        else if (!voxel_type_holds(method->type, id))
            complain(in->path, "holds the value %.17g, which %s cannot store; see --dtype", id,
                     method->type->name);
        else
            continue;
        return false;
    }
    return true;
}

static bool may_hold_ids(const struct header *header, const struct method *method) {
    bool is_unscaled = header->raw.scl_slope == 1 && header->raw.scl_inter == 0;
    return method->labels || (method->order == 0 && header->type->is_integer && is_unscaled);
}

struct job {
    const struct engine *engine;
    struct method method;
    struct geometry geometry;
    struct reader *in;
    struct field *field;     /* or NULL */
    struct picture *picture; /* or NULL */
    struct writer writer;
};

/* Returns the seconds spent on resampling. */
static double warp_volumes(struct job *job) {
    const struct header *header = &job->in->header;
    const struct method *method = &job->method;
    struct format format = {job->engine->device, job->geometry.ndim,
                            voxel_type_is_wide(header->type) || voxel_type_is_wide(method->type)};
    SCOPED_ARRAY struct array displacement = {0};
    if (job->field)
        displacement = field_read(job->field, &job->geometry.sampled, job->engine, format);
    const struct resampler resampler = {
        .engine = job->engine,
        .map = job->geometry.to_input,
        .displacement = job->field ? &displacement : NULL,
        .order = method->order,
        .bound = method->bound,
    };
    SCOPED_ARRAY struct array before = array_make(format, header->grid.shape, 1);
    SCOPED_ARRAY struct array after = array_make(format, job->geometry.out.shape, 1);
    bool watch_ids = may_hold_ids(header, method), all_zeros = true;
    double seconds = 0;
    for (int64_t volume = 0; volume < header->volumes; volume++) {
        report_progress("volume", volume, header->volumes);
        reader_read(job->in, &before);
        if (watch_ids) watch_ids = ids_survive(&before, job->in, method);
        if (job->picture && volume == 0) picture_draw(job->picture, PICTURE_BEFORE, &before);
        double start = seconds_now();
        resample(&resampler, &after, &before);
        seconds += seconds_now() - start;
        if (job->picture && volume == 0) picture_draw(job->picture, PICTURE_AFTER, &after);
        for (int64_t i = 0; all_zeros && i < after.count; i++)
            all_zeros = array_get(&after, i) == 0;
        writer_write(&job->writer, &after);
    }
    report_progress("volume", header->volumes, header->volumes);
    if (all_zeros)
        report_warning(job->in->path, "gives an output of all zeros; it may lie wholly outside");
    return seconds;
}

static void print_timing(const struct job *job, double resampling, double total) {
    const int64_t *shape = job->geometry.out.shape;
    printf("warped %" PRId64 " x %" PRId64 " x %" PRId64, shape[0], shape[1], shape[2]);
    if (job->in->header.volumes > 1) printf(" x %" PRId64, job->in->header.volumes);
    printf(" voxels at order %d in %.0f ms", job->method.order, 1e3 * resampling);
    int threads = ff_context_get_threads(job->engine->ctx);
    if (job->engine->device.device_type == kDLCUDA)
        printf(" (cuda)");
    else
        printf(" (%s, %d thread%s)", ff_get_isa(), threads, threads == 1 ? "" : "s");
    printf("; %.0f ms with reading and writing\n", 1e3 * total);
}

static void warp(const struct arguments *arguments) {
    double start = seconds_now();
    const char *const *option = arguments->option;
    SCOPED(engine_stop) struct engine engine = engine_start(arguments->device, arguments->threads);
    SCOPED_READER struct reader in = reader_open(arguments->files[0], arguments->xform);
    SCOPED(field_close) struct field field = open_field(arguments);
    struct job job = {.engine = &engine, .in = &in, .field = option[FIELD] ? &field : NULL};
    job.method = choose_method(option, &in);
    job.geometry = find_geometry(arguments, &in, &field);

    struct header header = header_derive(&in.header, &job.geometry.out, job.method.type);
    job.writer = writer_open(arguments->files[1], &header);
    SCOPED(picture_free) struct picture picture = {0};
    if (option[PNG]) {
        picture =
            picture_open(option[PNG], &engine, &in.header.grid, &header.grid, job.method.labels);
        job.picture = &picture;
    }
    double resampling = warp_volumes(&job);
    if (option[VERBOSE]) print_timing(&job, resampling, seconds_now() - start);
}

const struct subcommand warp_subcommand = {
    .name = "warp",
    .files = "IN OUT",
    .fewest_files = 2,
    .most_files = 2,
    .summary = "Resample an image through an affine, a deformation field, or both",
    .options =
        {
            [LIKE] = {"--like", "REF",
                      "write on this image's grid (default: the field's, or IN's)"},
            [AFFINE] = {"--affine", "FILE",
                        "output to input: ITK text, ANTs .mat, or 4x4 in RAS mm"},
            [FIELD] = {"--field", "FILE", "an ITK, ANTs or SPM field; it acts before the affine"},
            [FIELD_KIND] = {"--field-kind", "itk|spm",
                            "what the field holds (default: by its intent)"},
            [ORDER] = {"--order", "N", "spline order, 0 to 7 (default: 1, or 0 for labels)"},
            [BOUND] = {"--bound", "NAME", "zero, replicate, dct1, dct2, dst1, dst2 or dft"},
            [DTYPE] = {"--dtype", "TYPE", "uint8, int16, ... float64 (default: float32)"},
            [PNG] = {"--png", "FILE", "draw the middle slices, before and after"},
            [VERBOSE] = {"--verbose", NULL, "print the time taken and the instruction set"},
        },
    .run = warp,
};
