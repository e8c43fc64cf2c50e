/* Opens one transform file of any tool, and says what it is. chain.h turns a list of them into the
 * steps that the library takes. */
#ifndef COMMAND_TRANSFORM_H
#define COMMAND_TRANSFORM_H

#include "affines.h"
#include "argument.h"
#include "field_file.h"

enum transform_form { FORM_ANY, FORM_AFFINE, FORM_FIELD };

struct transform_argument {
    const char *text; /* [KIND:]FILE, or fsl:FILE,SOURCE,REFERENCE */
    bool inverse;
    enum transform_form form; /* a file of the other form is refused */
    const char *field_kind;   /* the text of --field-kind, or NULL */
};

#define FIELD_KIND_SPEC \
    { "--field-kind", "itk|spm", "the field's convention (default: by its header)" }

struct transform {
    struct transform_name name; /* its kind is the file's own if the argument gave none */
    bool inverse;
    int ndim;
    /* Empty for a field. FLIRT's matrices are as stored, and the others are from output to input
     * in RAS millimetres. */
    struct affines affines;
    struct field_file field;
    struct grid source, reference; /* of the images that the name gives, if it does */
};

/* Of a field, it reads only the header. The kind stays KIND_UNKNOWN for a plain matrix that may be
 * FLIRT's. */
struct transform transform_open(const struct transform_argument *argument, enum xform xform);
void transform_close(struct transform *transform);

static inline bool transform_is_field(const struct transform *transform) {
    return transform->affines.count == 0;
}

/* The grid of the image that the name gives for the output's side or the input's, or NULL. */
const struct grid *transform_output_image(const struct transform *transform);
const struct grid *transform_input_image(const struct transform *transform);

/* For input_is_image(), and then reader_from_input() or affine_file_read(). */
struct input open_transform_file(const char *path);

#endif
