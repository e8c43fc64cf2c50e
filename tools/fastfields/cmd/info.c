/* fastfields info: describes an image, an affine, or this build of the library. */
#include <stdarg.h>

#include "backend.h"
#include "io/field.h"
#include "io/filename.h"
#include "report.h"
#include "subcommands.h"
#include "transform/affine_file.h"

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

static void show_affine(const char *path) {
    struct affine affine = affine_read(path);
    show("format", "%d-D affine, in RAS mm", affine.ndim);
    show_matrix("output to input", affine.map);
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

static void show_meaning(const struct header *header) {
    const nifti_2_header *raw = &header->raw;
    if (raw->intent_code)
        show("intent", "%d (%s)", raw->intent_code, nifti_intent_string(raw->intent_code));
    if (field_kind_of(header) == FIELD_SPM) show("as a field", "SPM: positions in RAS mm");
    if (field_kind_of(header) == FIELD_ITK)
        show("as a field", "ITK: displacements in %s mm",
             raw->intent_code == NIFTI_INTENT_DISPVECT ? "RAS" : "LPS");
    if (raw->dim[4] > 1)
        show("time step", "%g %s", raw->pixdim[4],
             XYZT_TO_TIME(raw->xyzt_units) ? nifti_units_string(XYZT_TO_TIME(raw->xyzt_units))
                                           : "(no unit)");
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

static void show_image(const char *path, enum xform xform) {
    SCOPED_READER struct reader reader = reader_open(path, xform);
    struct range range = read_range(&reader);
    show_storage(&reader.header);
    if (range.lowest <= range.highest)
        show("values", "%.10g to %.10g", range.lowest, range.highest);
    if (range.not_finite) show("NaN or infinite", "%" PRId64, range.not_finite);
    show_meaning(&reader.header);
    show_grid(&reader.header.grid);
}

static void info(const struct arguments *arguments) {
    SCOPED_BACKEND struct backend backend = backend_open(arguments->device, arguments->threads);
    if (arguments->file_count == 0)
        show_build(&backend);
    else if (filename_is_image(arguments->files[0]))
        show_image(arguments->files[0], arguments->xform);
    else
        show_affine(arguments->files[0]);
}

const struct subcommand info_subcommand = {
    .name = "info",
    .files = "[FILE]",
    .max_files = 1,
    .summary = "Check and describe an image or an affine, or else describe this build",
    .run = info,
};
