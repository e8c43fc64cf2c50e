#include "reslice.h"

#include <time.h>

#include "io/preview.h"
#include "report.h"
#include "resample.h"

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static struct method choose_method(const char *const *option, const struct reader *in) {
    bool labels = option[RESLICE_LABELS] || header_has_labels(&in->header);
    struct method method = {.order = 1, .labels = labels};
    if (option[RESLICE_ORDER])
        method.order = parse_integer(option[RESLICE_ORDER], "--order", 0, FF_MAX_ORDER);
    if (labels && method.order > 1)
        fail(in->path, "holds labels, whose ids --order %d would blend; 0 and 1 keep them",
             method.order);
    method.bound = method.order > 1 ? FF_BOUND_DCT1 : FF_BOUND_REPLICATE;
    method.type = labels ? in->header.type : voxel_type_real(false);
    if (option[RESLICE_DTYPE]) method.type = voxel_type_from_name(option[RESLICE_DTYPE], "--dtype");
    return method;
}

struct reslice reslice_open(const struct arguments *arguments, int first_option) {
    struct reslice reslice = {arguments->files[1], arguments->option + first_option,
                              .start = seconds_now()};
    reslice.backend = backend_open(arguments->device, arguments->threads);
    reslice.in = reader_open(arguments->files[0], arguments->xform);
    reslice.method = choose_method(reslice.option, &reslice.in);
    return reslice;
}

void reslice_close(struct reslice *reslice) {
    reader_close(&reslice->in);
    backend_close(&reslice->backend);
}

/* The in-memory types of the input volume, the output volume and the displacement. */
struct types {
    const struct voxel_type *before, *after, *displacement;
};

static struct types choose_types(const struct header *in, const struct method *method) {
    const struct voxel_type *out = method->type;
    bool wide = voxel_type_is_wide(in->type) || voxel_type_is_wide(out);
    const struct voxel_type *real = voxel_type_real(wide);
    if (method->labels) {
        const struct voxel_type *ids = out->is_integer ? out : voxel_type_from_code(DT_INT64);
        return (struct types){ids, ids, real};
    }
    if (wide || method->order > 1 || !voxel_type_is_compact(in->type) || header_is_scaled(in))
        return (struct types){real, real, real};
    return (struct types){in->type, voxel_type_is_compact(out) ? out : real, real};
}

/* Unscaled integers that are resampled at order 0 are probably label ids, even without --labels. */
static bool may_hold_ids(const struct header *header, const struct method *method) {
    return !method->labels && method->order == 0 && header->type->is_integer &&
           !header_is_scaled(header);
}

static bool check_ids_fit(const struct array *volume, const char *path,
                          const struct voxel_type *written) {
    for (int64_t i = 0; i < volume->count; i++) {
        double id = array_get(volume, i);
        if (fabs(id) >= 0x1p53)
            report_warning(path, "holds values of 2^53 or more, which only --labels keeps exact");
        else if (!voxel_type_holds(written, id))
            report_warning(path, "holds the value %.17g, which %s cannot store; see --labels", id,
                           written->name);
        else
            continue;
        return false;
    }
    return true;
}

static void check_memory(const struct reslice *reslice, const int64_t *shape) {
    double needed = choose_types(&reslice->in.header, &reslice->method).after->bytes;
    for (int d = 0; d < 3; d++) needed *= (double)shape[d];
    char size[80];
    (void)snprintf(size, sizeof size, "%" PRId64 " x %" PRId64 " x %" PRId64 " voxels", shape[0],
                   shape[1], shape[2]);
    require_memory(reslice->out_path, size, needed);
}

/* Returns the seconds spent on resampling. `field` and `preview` may be NULL. */
static double resample_volumes(struct reslice *reslice, const struct geometry *geometry,
                               struct field *field, struct writer *writer,
                               struct preview *preview) {
    const struct header *header = &reslice->in.header;
    const struct method *method = &reslice->method;
    const struct types types = choose_types(header, method);
    struct format format = {reslice->backend.device, geometry->ndim, types.displacement};
    SCOPED_ARRAY struct array displacement = {0};
    if (field) displacement = field_read(field, &geometry->sampled, &reslice->backend, format);
    const struct resampler resampler = {
        .backend = &reslice->backend,
        .map = geometry->to_input,
        .displacement = field ? &displacement : NULL,
        .order = method->order,
        .bound = method->bound,
        .labels = method->labels,
        .resizes = geometry->resizes,
    };
    format.type = types.before;
    reader_start(&reslice->in, format, 1, method->labels ? method->type : NULL);
    format.type = types.after;
    SCOPED_ARRAY struct array after = array_make(format, geometry->out.shape, 1);
    bool checks_ids = may_hold_ids(header, method), is_all_zero = !geometry->resizes;
    double seconds = 0;
    for (int64_t volume = 0; volume < header->volumes; volume++) {
        report_progress("volume", volume, header->volumes);
        struct array before = reader_next(&reslice->in);
        if (checks_ids) checks_ids = check_ids_fit(&before, reslice->in.path, method->type);
        if (preview && volume == 0) preview_draw(preview, PREVIEW_BEFORE, &before);
        double start = seconds_now();
        resample(&resampler, &after, &before);
        seconds += seconds_now() - start;
        if (preview && volume == 0) preview_draw(preview, PREVIEW_AFTER, &after);
        for (int64_t i = 0; is_all_zero && i < after.count; i++)
            is_all_zero = array_get(&after, i) == 0;
        writer_write(writer, &after);
    }
    report_progress("volume", header->volumes, header->volumes);
    if (is_all_zero)
        report_warning(reslice->in.path, "gives an output of all zeros; it may lie wholly outside");
    return seconds;
}

static void print_timing(const struct reslice *reslice, const struct geometry *geometry,
                         double resampling) {
    const int64_t *shape = geometry->out.shape;
    printf("%s %" PRId64 " x %" PRId64 " x %" PRId64, geometry->resizes ? "resized to" : "warped",
           shape[0], shape[1], shape[2]);
    if (reslice->in.header.volumes > 1) printf(" x %" PRId64, reslice->in.header.volumes);
    printf(" voxels at order %d in %.0f ms", reslice->method.order, 1e3 * resampling);
    int threads = ff_context_get_threads(reslice->backend.ctx);
    if (reslice->backend.device.device_type == kDLCUDA)
        printf(" (cuda)");
    else
        printf(" (%s, %d thread%s)", ff_get_isa(), threads, threads == 1 ? "" : "s");
    printf("; %.0f ms with reading and writing\n", 1e3 * (seconds_now() - reslice->start));
}

void reslice_run(struct reslice *reslice, const struct geometry *geometry, struct field *field) {
    check_memory(reslice, geometry->out.shape);
    const struct header *in = &reslice->in.header;
    struct header header = header_derive(in, &geometry->out, reslice->method.type);
    struct writer writer = writer_open(reslice->out_path, &header);
    const char *png = reslice->option[RESLICE_PNG];
    SCOPED(preview_free) struct preview preview = {0};
    if (png)
        preview = preview_open(png, &reslice->backend, &in->grid, &header.grid,
                               reslice->method.labels ? PREVIEW_LABELS : PREVIEW_IMAGE);
    double resampling = resample_volumes(reslice, geometry, field, &writer, png ? &preview : NULL);
    if (reslice->option[RESLICE_VERBOSE]) print_timing(reslice, geometry, resampling);
}
