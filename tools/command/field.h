/* Deformation fields, from ITK and ANTs or from SPM. */
#ifndef COMMAND_FIELD_H
#define COMMAND_FIELD_H

#include "engine.h"
#include "image.h"

enum field_kind {
    FIELD_FROM_INTENT,
    FIELD_ITK, /* displacements in millimetres: RAS with intent 1006, else LPS */
    FIELD_SPM  /* positions in RAS millimetres */
};

/* FIELD_FROM_INTENT if the intent does not tell. */
enum field_kind field_kind_of(const struct header *header);

struct field {
    struct reader reader;
    enum field_kind kind;
    int ndim;
};

struct field field_open(const char *path, enum field_kind kind, enum xform xform);
void field_close(struct field *field);

/* Reads the field as a displacement on any grid, in voxels of that grid, and sends it to the
 * device. A 2-D field takes a flattened grid. */
struct array field_read(struct field *field, const struct grid *grid, const struct engine *engine,
                        struct format format);

#endif
