/* Deformation fields, from ITK and ANTs or from SPM. */
#ifndef COMMAND_FIELD_H
#define COMMAND_FIELD_H

#include "backend.h"
#include "image.h"

enum field_kind {
    FIELD_FROM_INTENT,
    FIELD_ITK, /* displacements in millimetres: RAS with intent 1006, else LPS */
    FIELD_SPM  /* positions in RAS millimetres */
};

/* FIELD_FROM_INTENT if the NIfTI intent does not identify the kind. */
enum field_kind field_kind_of(const struct header *header);

#define FIELD_KIND_SPEC \
    { "--field-kind", "itk|spm", "the field's convention (default: by its header)" }

/* From the text of that option, which may be NULL. */
enum field_kind field_kind_named(const char *name);

struct field {
    struct reader reader;
    enum field_kind kind;
    int ndim;
};

struct field field_open(const char *path, enum field_kind kind, enum xform xform);
void field_close(struct field *field);

/* Reads the field as a displacement on any grid, in voxels of that grid, and uploads it. A 2-D
 * field needs a flattened grid. */
struct array field_read(struct field *field, const struct grid *grid, const struct backend *backend,
                        struct format format);

/* The field's own grid, flattened if it is 2-D, and a format that holds its values exactly. */
struct grid field_grid(const struct field *field);
struct format field_format(const struct field *field, const struct backend *backend);

/* On the host, u(p) becomes map (p + u(p)) - origin p. */
void field_transform(struct array *u, const matrix *map, const matrix *origin);

/* Writes the ITK field that maps voxel p of the grid to the world point to_world (p + u(p)). It
 * overwrites the host buffer of u. */
void field_write(struct writer *writer, struct array *u, const matrix *to_world,
                 const struct grid *grid);

#endif
