/* Opens and reads a dense field, whose convention is given by its header or by the user. */
#ifndef COMMAND_FIELD_FILE_H
#define COMMAND_FIELD_FILE_H

#include "field_convention.h"
#include "io/image.h"

struct field_file {
    struct reader reader;
    struct field_convention convention;
    int ndim;
    struct array voxels; /* a read-only view, once field_file_wait() has returned */
    DLTensor tensor;     /* over those voxels */
};

/* Takes the reader over, and looks only at its header. */
struct field_file field_file_open(struct reader reader, const struct transform_name *name);
void field_file_close(struct field_file *field);

/* Starts to read the voxels in the background, in a type that holds them exactly. */
void field_file_start(struct field_file *field, DLDevice device);

/* Waits for the voxels, and uploads them. If the header did not say whether they are displacements
 * or positions, this decides it where the values make it clear. */
void field_file_wait(struct field_file *field);

/* The field's own grid, flattened if it is 2-D. */
struct grid field_file_grid(const struct field_file *field);

#endif
