/* Tells displacements from positions by how a field's values change from voxel to voxel. */
#ifndef COMMAND_FIELD_VALUES_H
#define COMMAND_FIELD_VALUES_H

#include "array.h"
#include "matrix.h"

enum field_values { VALUES_UNKNOWN, VALUES_DISPLACEMENTS, VALUES_POSITIONS };

struct field_evidence {
    enum field_values values; /* VALUES_UNKNOWN if neither reading is clearly the better */
    bool is_smooth;           /* the gradient's standard deviation is below 1 */
};

/* `frame` maps the field's voxels to the coordinates that its components are in. */
struct field_evidence field_values_examine(const struct array *field, matrix frame);

#endif
