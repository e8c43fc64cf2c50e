/* fastfields info: describes an image, a transform, or this build of the library. */
#include <stdarg.h>

#include "backend.h"
#include "report.h"
#include "subcommands.h"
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

static void show_affines(const char *text, enum xform xform) {
    const struct transform_argument argument = {.text = text};
    SCOPED(transform_close) struct transform transform = transform_open(&argument, xform);
    const enum transform_kind kind = transform.name.kind;
    show("format", "%d-D affine, %s", transform.ndim, affine_format(kind));
    if (transform.affines.count > 1)
        show("list", "%d transforms, one for each volume; the first is shown",
             transform.affines.count);
    const bool is_ras = kind != KIND_FSL && kind != KIND_UNKNOWN;
    show_matrix(is_ras ? "output to input" : "as stored", transform.affines.maps[0]);
    if (transform.name.source)
        show_matrix("output to input",
                    fsl_matrix_to_world(transform.affines.maps[0],
                                        (struct fsl_frames){fsl_to_world(&transform.source),
                                                            fsl_to_world(&transform.reference)}));
}

struct range {
    double lowest, highest;
    int64_t not_finite;
};

static struct range read_range(struct reader *reader) {
    const struct header *header = &reader->header;
    struct range range = {INFINITY, -INFINITY, 0};
    struct format format = {{kDLCPU, 0}, 2, voxel_type_real(true)};
    SCOPED_ARRAY struct array slice = array_make(format, header->grid.shape, 1);
    while (reader->voxels_left > 0) {
        reader_read(reader, &slice);
        for (int64_t i = 0; i < slice.count; i++) {
            double value = array_get(&slice, i);
            range.not_finite += !isfinite(value);
            if (isfinite(value) && value < range.lowest) range.lowest = value;
            if (isfinite(value) && value > range.highest) range.highest = value;
        }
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
    show("type", "%s", header->type->name);
    if (raw->scl_slope != 1 || raw->scl_inter != 0)
        show("scaling", "slope %g, intercept %g", raw->scl_slope, raw->scl_inter);
}

static void show_meaning(const struct header *header, bool is_transform) {
    const nifti_2_header *raw = &header->raw;
    if (raw->intent_code)
        show("intent", "%d (%s)", raw->intent_code, nifti_intent_string(raw->intent_code));
    if (raw->dim[4] > 1 && !is_transform)
        show("time step", "%g %s", raw->pixdim[4],
             XYZT_TO_TIME(raw->xyzt_units) ? nifti_units_string(XYZT_TO_TIME(raw->xyzt_units))
                                           : "(no unit)");
}

static void show_field_values(const struct transform_name *name, enum xform xform) {
    static const char *const meanings[] = {
        [VALUES_UNKNOWN] = "unclear whether relative or absolute, so it cannot be applied",
        [VALUES_DISPLACEMENTS] = "relative (displacements)",
        [VALUES_POSITIONS] = "absolute (positions)",
    };
    SCOPED(field_file_close) struct field_file field = field_file_open(name, xform);
    field_file_start(&field, (DLDevice){kDLCPU, 0});
    field_file_wait(&field);
    show("by its values", "%s", meanings[field.convention.values]);
}

static void show_transform(const struct field_convention *convention,
                           const struct transform_name *name, enum xform xform) {
    if (convention->description) show("as a transform", "%s", convention->description);
    if (convention->advice) show("", "not read; %s", convention->advice);
    if (convention->kind && convention->values == VALUES_UNKNOWN) show_field_values(name, xform);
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

static void show_image(const struct transform_name *name, enum xform xform) {
    SCOPED_READER struct reader reader = reader_open(name->path, xform);
    const struct field_convention convention = name->kind
                                                   ? field_convention_choose(&reader.header, name)
                                                   : field_convention_of(&reader.header);
    struct range range = read_range(&reader);
    show_storage(&reader.header);
    if (range.lowest <= range.highest)
        show("values", "%.10g to %.10g", range.lowest, range.highest);
    if (range.not_finite) show("NaN or infinite", "%" PRId64, range.not_finite);
    show_meaning(&reader.header, convention.description != NULL);
    show_transform(&convention, name, xform);
    show_grid(&reader.header.grid);
}

static void show_file(const char *text, enum xform xform) {
    SCOPED(transform_name_free) struct transform_name name = transform_name_parse(text);
    if (file_is_image(name.path))
        show_image(&name, xform);
    else
        show_affines(text, xform);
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
