/* Dense fields in NIfTI files: which tool's convention a header states, and what its values are. */
#ifndef COMMAND_FIELD_FILE_H
#define COMMAND_FIELD_FILE_H

#include "argument.h"
#include "io/image.h"

enum field_values { VALUES_UNKNOWN, VALUES_DISPLACEMENTS, VALUES_POSITIONS };

struct field_convention {
    enum transform_kind kind; /* KIND_UNKNOWN if the header does not say */
    enum field_values values; /* VALUES_UNKNOWN if only the voxels can tell */
    bool is_lps;
    const char *description; /* such as "an SPM field of positions in RAS mm"; may be NULL */
    const char *advice;      /* not NULL if it is a transform that is not read */
};

/* What any image's header says about it as a transform. */
struct field_convention field_convention_of(const struct header *header);

struct field_file {
    struct reader reader;
    struct field_convention convention;
    int ndim;
    struct array voxels; /* a read-only view, once field_file_wait() has returned */
    DLTensor tensor;     /* over those voxels */
};

/* Reads the header. Fails unless it is a field whose convention is given by it or by the name's
 * kind, and they agree. */
struct field_file field_file_open(const struct transform_name *name, enum xform xform);

/* After reader_start() for all the components: waits for the voxels, and uploads them. If the
 * header did not say whether they are displacements or positions, it decides that or fails. */
void field_file_wait(struct field_file *field);

/* The field's own grid, flattened if it is 2-D. */
struct grid field_file_grid(const struct field_file *field);

#endif
