#include "transform.h"

#include <sys/stat.h>

#include "affine_file.h"
#include "io/filename.h"
#include "options.h"
#include "report.h"

/* A pipe can be read only once. */
static bool is_pipe(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static bool is_header_size(uint32_t size) {
    return size == sizeof(nifti_1_header) || size == sizeof(nifti_2_header);
}

bool file_is_image(const char *path) {
    if (filename_is_image(path)) return true;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    SCOPED(input_close) struct input input = input_open(path);
    uint32_t size = 0;
    input_read_some(&input, &size, sizeof size);
    return is_header_size(size) || is_header_size(__builtin_bswap32(size));
}

static void apply_field_kind(struct transform_name *name, const char *text) {
    static const enum transform_kind kinds[] = {KIND_UNKNOWN, KIND_ITK, KIND_SPM};
    const enum transform_kind kind = kinds[parse_either(text, "--field-kind", "itk", "spm")];
    if (kind && name->kind && kind != name->kind)
        fail_usage("--field-kind", "contradicts the kind that is given with %s", name->path);
    if (kind) name->kind = kind;
}

static struct grid header_grid(const char *path, enum xform xform) {
    SCOPED_READER struct reader reader = reader_open(path, xform);
    return reader.header.grid;
}

struct transform transform_open(const struct transform_argument *argument, enum xform xform) {
    struct transform transform = {transform_name_parse(argument->text),
                                  .inverse = argument->inverse};
    struct transform_name *name = &transform.name;
    apply_field_kind(name, argument->field_kind);
    if (file_is_image(name->path) || (argument->form == FORM_FIELD && is_pipe(name->path))) {
        if (argument->form == FORM_AFFINE)
            fail(name->path, "is an image, not an affine; a field goes to --field or --transform");
        transform.field = field_file_open(name, xform);
        transform.ndim = transform.field.ndim;
        name->kind = transform.field.convention.kind;
    } else {
        transform.affines = affine_file_read(name);
        transform.ndim = transform.affines.ndim;
        if (argument->form == FORM_FIELD) fail(name->path, "is an affine, not a field");
        if (name->kind == KIND_FSL && transform.ndim == 2) refuse_kind(name, "a 3x3 matrix");
        if (!name->kind && transform.ndim == 2) name->kind = KIND_RAS;
    }
    if (name->source) {
        transform.source = header_grid(name->source, xform);
        transform.reference = header_grid(name->reference, xform);
    }
    return transform;
}

void transform_close(struct transform *transform) {
    if (transform_is_field(transform)) field_file_close(&transform->field);
    affines_free(&transform->affines);
    transform_name_free(&transform->name);
}

const struct grid *transform_output_image(const struct transform *transform) {
    if (!transform->name.source) return NULL;
    return transform->inverse ? &transform->source : &transform->reference;
}

const struct grid *transform_input_image(const struct transform *transform) {
    if (!transform->name.source) return NULL;
    return transform->inverse ? &transform->reference : &transform->source;
}
