#include "reslice.h"

#include <time.h>

#include "report.h"

/* The size that a part aims for: large enough to share between threads, and small enough that the
 * writer starts early. */
enum { PART_BYTES = 4 << 20 };

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* `name` is NULL for the default. */
static const struct voxel_type *choose_output_type(const char *name, const struct header *in,
                                                   bool labels) {
    if (!name) return labels || in->compound ? in->type : voxel_type_real(false);
    if (!in->compound) return voxel_type_from_name(name, "--dtype");
    return voxel_type_from_code(
        compound_type_from_name(in->compound, name, "--dtype")->component_code);
}

static struct method choose_method(const char *const *option, const struct reader *in) {
    bool labels = option[RESLICE_LABELS] || header_has_labels(&in->header);
    if (labels) reader_require_real(in, "be labels; --order 0 keeps their values");
    struct method method = {.order = 1, .labels = labels};
    if (option[RESLICE_ORDER])
        method.order = parse_integer(option[RESLICE_ORDER], "--order", 0, FF_MAX_ORDER);
    if (labels && method.order > 1)
        fail(in->path, "holds labels, whose ids --order %d would blend; 0 and 1 keep them",
             method.order);
    method.bound = method.order > 1 ? FF_BOUND_DCT1 : FF_BOUND_REPLICATE;
    method.type = choose_output_type(option[RESLICE_DTYPE], &in->header, labels);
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
    array_free(&reslice->buffer);
    preview_free(&reslice->preview);
    reader_close(&reslice->in);
    backend_close(&reslice->backend);
}

/* The in-memory types of the input and the output. */
struct types {
    const struct voxel_type *in, *out;
};

static struct types choose_types(const struct header *in, const struct method *method,
                                 enum parts parts) {
    const struct voxel_type *out = method->type;
    if (method->labels) {
        const struct voxel_type *ids = out->is_integer ? out : voxel_type_from_code(DT_INT64);
        return (struct types){ids, ids};
    }
    bool wide = voxel_type_is_wide(in->type) || voxel_type_is_wide(out);
    const struct voxel_type *real = voxel_type_real(wide);
    if (wide || parts == PARTS_VECTORS) return (struct types){real, real};
    bool as_stored = voxel_type_is_compact(in->type) && !header_is_scaled(in);
    return (struct types){as_stored ? in->type : real, voxel_type_is_compact(out) ? out : real};
}

/* Unscaled integers that are resampled at order 0 are probably label ids, even without --labels. */
static bool may_lose_ids(const struct header *header, const struct method *method) {
    const struct voxel_type *type = header->type;
    if (method->labels || method->order > 0 || !type->is_integer || header_is_scaled(header))
        return false;
    return type->bytes == 8 || !voxel_type_holds(method->type, type->lowest) ||
           !voxel_type_holds(method->type, type->highest);
}

static bool check_ids_fit(const struct reslice *reslice, const struct array *ids) {
    const struct voxel_type *written = reslice->method.type;
    int64_t first_lost = ids->count;
#pragma omp parallel for num_threads(ff_context_get_threads(reslice->backend.ctx)) \
    reduction(min                                                                  \
              : first_lost)
    for (int64_t i = 0; i < ids->count; i++) {
        double id = array_get(ids, i);
        if (i < first_lost && (fabs(id) >= 0x1p53 || !voxel_type_holds(written, id)))
            first_lost = i;
    }
    if (first_lost == ids->count) return true;
    const char *path = reslice->in.path;
    double id = array_get(ids, first_lost);
    if (fabs(id) >= 0x1p53)
        report_warning(path, "holds values of 2^53 or more, which only --labels keeps exact");
    else
        report_warning(path, "holds the value %.17g, which %s cannot store; see --labels", id,
                       written->name);
    return false;
}

static void check_memory(const struct reslice *reslice, double bytes_per_voxel) {
    const int64_t *shape = reslice->grid.shape;
    char size[80];
    (void)snprintf(size, sizeof size, "%" PRId64 " x %" PRId64 " x %" PRId64 " voxels", shape[0],
                   shape[1], shape[2]);
    require_memory(reslice->out_path, size,
                   bytes_per_voxel * (double)shape[0] * (double)shape[1] * (double)shape[2]);
}

/* How many of `count` items go in a part. */
static int64_t items_per_part(int64_t count, double item_bytes) {
    return (int64_t)fmin((double)count, ceil(PART_BYTES / item_bytes));
}

static void open_outputs(struct reslice *reslice) {
    const struct header *in = &reslice->in.header;
    const bool labels = reslice->method.labels;
    struct header header = header_derive(in, &reslice->grid, reslice->method.type);
    if (labels) header_mark_labels(&header);
    reslice->writer = writer_open(reslice->out_path, &header);
    const enum preview_kind kind = labels                   ? PREVIEW_LABELS
                                   : header_has_colours(in) ? PREVIEW_COLOURS
                                                            : PREVIEW_IMAGE;
    if (reslice->option[RESLICE_PNG])
        reslice->preview = preview_open(reslice->option[RESLICE_PNG], &reslice->backend, &in->grid,
                                        &header.grid, kind);
}

void reslice_start(struct reslice *reslice, const struct grid *grid, int ndim, enum parts parts) {
    const struct header *in = &reslice->in.header;
    const struct method *method = &reslice->method;
    const struct types types = choose_types(in, method, parts);
    reslice->grid = *grid;
    reslice->checks_ids = may_lose_ids(in, method);
    int64_t volumes = parts == PARTS_VECTORS ? in->volumes : 1;
    const int components = header_components(in);
    check_memory(reslice, (double)volumes * components * types.out->bytes);
    open_outputs(reslice);

    const double in_bytes = (double)header_volume_values(in) * types.in->bytes,
                 out_bytes = (double)grid_voxels(grid) * components * types.out->bytes;
    if (parts != PARTS_VECTORS) volumes = items_per_part(in->volumes, fmax(in_bytes, out_bytes));
    struct format format = {reslice->backend.device, ndim, types.in};
    reader_start(&reslice->in, format, volumes, method->labels ? method->type : NULL);

    struct grid part = *grid;
    int64_t *slices = &part.shape[ndim - 1];
    if (parts == PARTS_SLABS && in->volumes == 1 && !reslice->option[RESLICE_PNG])
        *slices = items_per_part(*slices, out_bytes / (double)*slices);
    reslice->next.is_slab = *slices < grid->shape[ndim - 1];
    format.type = types.out;
    reslice->buffer = array_make_compound(format, part.shape, volumes, components);
}

static void read_batch(struct reslice *reslice, struct array *batch) {
    *batch = reader_next(&reslice->in);
    report_progress("volume", reslice->next.volume + batch->shape[batch->format.ndim] - 1,
                    reslice->in.header.volumes);
    array_upload(batch);
    if (reslice->checks_ids) reslice->checks_ids = check_ids_fit(reslice, batch);
}

bool reslice_next(struct reslice *reslice, struct part *part) {
    struct part *next = &reslice->next;
    const int last = reslice->buffer.format.ndim - 1;
    if (next->volume == reslice->in.header.volumes) {
        report_progress("volume", next->volume, next->volume);
        return false;
    }
    if (next->slice == 0) read_batch(reslice, &next->in);
    *part = *next;
    part->out = array_channels(&reslice->buffer, 0, part->in.shape[last + 1]);

    next->slice += part->out.shape[last];
    const int64_t excess = next->slice - reslice->grid.shape[last];
    if (excess >= 0) {
        part->out.shape[last] -= excess;
        part->out.count -= excess * part->out.strides[last];
        next->volume += part->in.shape[last + 1];
        next->slice = 0;
    }
    reslice->part_start = seconds_now();
    return true;
}

void reslice_write(struct reslice *reslice, struct part *part) {
    array_download(&part->out);
    reslice->resampling += seconds_now() - reslice->part_start;
    writer_write(&reslice->writer, &part->out);
    if (!reslice->option[RESLICE_PNG] || part->volume > 0) return;
    const struct array before = array_channel(&part->in, 0), after = array_channel(&part->out, 0);
    preview_draw(&reslice->preview, PREVIEW_BEFORE, &before);
    preview_draw(&reslice->preview, PREVIEW_AFTER, &after);
}

void reslice_print_timing(const struct reslice *reslice, const char *verb, bool has_order) {
    if (!reslice->option[RESLICE_VERBOSE]) return;
    const int64_t *shape = reslice->grid.shape;
    printf("%s %" PRId64 " x %" PRId64 " x %" PRId64, verb, shape[0], shape[1], shape[2]);
    if (reslice->in.header.volumes > 1) printf(" x %" PRId64, reslice->in.header.volumes);
    printf(" voxels");
    if (has_order) printf(" at order %d", reslice->method.order);
    printf(" in %.0f ms", 1e3 * reslice->resampling);
    int threads = ff_context_get_threads(reslice->backend.ctx);
    if (reslice->backend.device.device_type == kDLCUDA)
        printf(" (cuda)");
    else
        printf(" (%s, %d thread%s)", ff_get_isa(), threads, threads == 1 ? "" : "s");
    printf("; %.0f ms with reading and writing\n", 1e3 * (seconds_now() - reslice->start));
}
