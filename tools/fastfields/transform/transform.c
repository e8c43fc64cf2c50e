#include "transform.h"

#include <unistd.h>

#include "affine_file.h"
#include "options.h"
#include "report.h"

struct input open_transform_file(const char *path) {
    char first[PATH_MAX];
    (void)snprintf(first, sizeof first, "%s/MAT_0000", path);
    if (access(first, F_OK) == 0)
        fail(path, "is a folder of MCFLIRT's matrices; join them into one list: cat %s/MAT_*",
             path);
    return open_header_file(path);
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
    struct input input = open_transform_file(name->path);
    if (input_is_image(&input)) {
        if (argument->form == FORM_AFFINE)
            fail(name->path, "is an image, not an affine; a field goes to --field or --transform");
        transform.field = field_file_open(reader_from_input(name->path, input, xform), name);
        transform.ndim = transform.field.ndim;
        name->kind = transform.field.convention.kind;
    } else {
        transform.affines = affine_file_read(input, name);
        transform.ndim = transform.affines.ndim;
        if (argument->form == FORM_FIELD) fail(name->path, "is an affine, not a field");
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
