/* fastfields info: describes an image, a transform, or this build of the library. */
#include <stdarg.h>

#include "backend.h"
#include "report.h"
#include "subcommands.h"
#include "transform/affine_file.h"
#include "transform/fsl.h"
#include "transform/transform.h"

static PRINTF_LIKE void show(const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("%-17s", label);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

static void show_matrix(const char *label, matrix map) {
    for (int row = 0; row < 3; row++) {
        const double *m = map.m[row];
        /* Adding 0 turns -0 into 0. */
        show(row ? "" : label, "%11.6f %11.6f %11.6f %11.6f", m[0] + 0.0, m[1] + 0.0, m[2] + 0.0,
             m[3] + 0.0);
    }
}

static void show_build(const struct backend *backend) {
    show("version", "%s", ff_version());
    show("build options", "%s", ff_build_options());
    show("instruction set", "%s", ff_get_isa() ? ff_get_isa() : "none that can run");
    show("threads", "%d", ff_context_get_threads(backend->ctx));
    if (ff_device_check((DLDevice){kDLCUDA, 0}) == FF_OK)
        show("cuda", "available");
    else
        show("cuda", "not available (%s)", ff_last_error());
}

static const char *affine_format(enum transform_kind kind) {
    switch (kind) {
    case KIND_ITK: return "ITK's, shown in RAS mm";
    case KIND_FSL: return "FLIRT's, in FSL's coordinates";
    case KIND_UNKNOWN: return "ambiguous: FLIRT's (give it as fsl:FILE), or in RAS mm (ras:FILE)";
    default: return "a plain matrix in RAS mm";
    }
}

static void show_affines(struct input input, struct transform_name *name, enum xform xform) {
    SCOPED(affines_free) struct affines affines = affine_file_read(input, name);
    show("format", "%d-D affine, %s", affines.ndim, affine_format(name->kind));
    if (affines.count > 1)
        show("list", "%d transforms, one for each volume; the first is shown", affines.count);
    const bool is_ras = name->kind != KIND_FSL && name->kind != KIND_UNKNOWN;
    show_matrix(is_ras ? "output to input" : "as stored", affines.maps[0]);
    if (!name->source) return;
    const struct grid source = read_grid(name->source, xform),
                      reference = read_grid(name->reference, xform);
    const struct fsl_frames frames = {fsl_to_world(&source), fsl_to_world(&reference)};
    show_matrix("output to input", fsl_matrix_to_world(affines.maps[0], frames));
}

struct range {
    double lowest, highest;
    int64_t not_finite;
};

static const struct range empty_range = {INFINITY, -INFINITY, 0};

static struct range widen_range(struct range range, const struct array *array) {
    for (int64_t i = 0; i < array->count; i++) {
        double value = array_get(array, i);
        range.not_finite += !isfinite(value);
        if (isfinite(value) && value < range.lowest) range.lowest = value;
        if (isfinite(value) && value > range.highest) range.highest = value;
    }
    return range;
}

static struct range read_range(struct reader *reader) {
    struct range range = empty_range;
    struct format format = {{kDLCPU, 0}, 2, voxel_type_real(true)};
    SCOPED_ARRAY struct array slice = array_make(format, reader->header.grid.shape, 1);
    while (reader->values_left > 0) {
        reader_read(reader, &slice);
        range = widen_range(range, &slice);
    }
    return range;
}

static void show_storage(const struct header *header) {
    const nifti_2_header *raw = &header->raw;
    static const char *const versions[] = {"Analyze", "NIfTI-1", "NIfTI-2"};
    show("format", "%s%s%s", versions[header->version], header->paired ? ", .hdr and .img" : "",
         header->swapped ? ", byte-swapped" : "");
    char shape[7 * 24];
    int length = 0;
    for (int d = 1; d <= raw->dim[0]; d++)
        length += snprintf(shape + length, sizeof shape - (size_t)length, "%s%" PRId64,
                           d > 1 ? " x " : "", raw->dim[d]);
    show("shape", "%s", shape);
    show("type", "%s", header->compound ? header->compound->name : header->type->name);
    if (raw->scl_slope != 1 || raw->scl_inter != 0)
        show("scaling", "slope %g, intercept %g", raw->scl_slope, raw->scl_inter);
}

static void show_meaning(const nifti_2_header *raw, const struct field_convention *convention) {
    const char *intent = nifti_intent_string(raw->intent_code);
    if (raw->intent_code && strcmp(intent, "Unknown") == 0)
        show("intent", "%d", raw->intent_code);
    else if (raw->intent_code)
        show("intent", "%d (%s)", raw->intent_code, intent);
    if (convention->description)
        show("as a transform", "%s", convention->description);
    else if (raw->dim[4] > 1)
        show("time step", "%g %s", raw->pixdim[4],
             XYZT_TO_TIME(raw->xyzt_units) ? nifti_units_string(XYZT_TO_TIME(raw->xyzt_units))
                                           : "(no unit)");
    if (convention->advice) show("", "not read; %s", convention->advice);
}

static void show_grid(const struct grid *grid) {
    matrix map = grid->to_world;
    show("voxel size", "%g x %g x %g mm", matrix_column_length(map, 0),
         matrix_column_length(map, 1), matrix_column_length(map, 2));
    int code[3];
    nifti_dmat44_to_orientation(map, &code[0], &code[1], &code[2]);
    static const char towards[] = "?RLAPSI";
    show("orientation", "%c%c%c, from the %s (%s)", towards[code[0]], towards[code[1]],
         towards[code[2]], grid->source, nifti_xform_string(grid->space));
    show_matrix("voxel to RAS mm", map);
}

static void show_contents(const struct header *header, struct range range,
                          const struct field_convention *convention) {
    show_storage(header);
    if (range.lowest <= range.highest)
        show(header->compound ? "components" : "values", "%.10g to %.10g", range.lowest,
             range.highest);
    if (range.not_finite) show("NaN or infinite", "%" PRId64, range.not_finite);
    show_meaning(&header->raw, convention);
}

/* A field is read as warp reads it, since its values may decide what it is. */
static void show_field(struct reader reader, const struct transform_name *name) {
    static const char *const meanings[] = {
        [VALUES_UNKNOWN] = "unclear whether relative or absolute, so it cannot be applied",
        [VALUES_DISPLACEMENTS] = "relative (displacements)",
        [VALUES_POSITIONS] = "absolute (positions)",
    };
    SCOPED(field_file_close) struct field_file field = field_file_open(reader, name);
    const bool needs_values = field.convention.values == VALUES_UNKNOWN;
    field_file_start(&field, (DLDevice){kDLCPU, 0});
    field_file_wait(&field);
    show_contents(&field.reader.header, widen_range(empty_range, &field.voxels), &field.convention);
    if (needs_values) show("by its values", "%s", meanings[field.convention.values]);
}

static void show_image(struct reader reader, const struct transform_name *name) {
    const struct field_convention convention = field_convention_of(&reader.header);
    if (name->kind || convention.kind) {
        show_field(reader, name);
    } else {
        show_contents(&reader.header, read_range(&reader), &convention);
        reader_close(&reader);
    }
}

static void show_file(const char *text, enum xform xform) {
    SCOPED(transform_name_free) struct transform_name name = transform_name_parse(text);
    struct input input = open_transform_file(name.path);
    if (input_is_image(&input)) {
        const struct reader reader = reader_from_input(name.path, input, xform);
        show_image(reader, &name);
        show_grid(&reader.header.grid);
    } else {
        show_affines(input, &name, xform);
    }
}

static void info(const struct arguments *arguments) {
    SCOPED_BACKEND struct backend backend = backend_open(arguments->device, arguments->threads);
    if (arguments->file_count == 0)
        show_build(&backend);
    else
        show_file(arguments->files[0], arguments->xform);
}

const struct subcommand info_subcommand = {
    .name = "info",
    .files = "[FILE]",
    .max_files = 1,
    .summary = "Check and describe an image or a transform, or else describe this build",
    .run = info,
};
