/* What a NIfTI header says about the transform in its file. */
#ifndef COMMAND_FIELD_CONVENTION_H
#define COMMAND_FIELD_CONVENTION_H

#include "argument.h"
#include "field_values.h"
#include "io/header.h"

struct field_convention {
    enum transform_kind kind; /* KIND_UNKNOWN if the header does not say */
    enum field_values values; /* VALUES_UNKNOWN if only the voxels can tell */
    bool is_lps;
    const char *description; /* such as "an SPM field of positions in RAS mm"; may be NULL */
    const char *advice;      /* not NULL if it is a transform that is not read */
};

/* For any image. */
struct field_convention field_convention_of(const struct header *header);

/* For a file that is given as a field. Fails unless it is one that is read, the header or the name
 * gives its kind, and the two agree. */
struct field_convention field_convention_choose(const struct header *header,
                                                const struct transform_name *name);

#endif
