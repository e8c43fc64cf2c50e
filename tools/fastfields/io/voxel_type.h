/* The types that a file stores voxels in. */
#ifndef COMMAND_VOXEL_TYPE_H
#define COMMAND_VOXEL_TYPE_H

#include <stdbool.h>
#include <stdint.h>

struct voxel_type {
    const char *name;
    int code; /* NIfTI's */
    int bytes;
    bool is_integer;
    double lowest, highest; /* of an integer type */
};

/* NULL for a type that is not one real number. */
const struct voxel_type *voxel_type_from_code(int code);

/* float64 if wide, else float32. */
const struct voxel_type *voxel_type_real(bool wide);

/* Fails, listing the names, for any other. */
const struct voxel_type *voxel_type_from_name(const char *name, const char *option);

/* Whether float32 would round some value of the type. */
bool voxel_type_is_wide(const struct voxel_type *type);

/* Whether the library interpolates this integer type directly, with no conversion to float32
 * first. */
bool voxel_type_is_compact(const struct voxel_type *type);

/* Whether storing the value leaves it unchanged. */
bool voxel_type_holds(const struct voxel_type *type, double value);

/* An RGB or complex voxel, whose components a file stores next to each other. */
struct compound_type {
    const char *name;
    int code, component_code; /* NIfTI's */
    int components;
    bool is_colour;
};

/* NULL for any other datatype. */
const struct compound_type *compound_type_from_code(int code);

/* The type with the same components as `like`, each stored as `component`; or NULL. */
const struct compound_type *compound_type_with(const struct compound_type *like,
                                               const struct voxel_type *component);

/* Fails unless the name is that of a type with the same components as `like`. */
const struct compound_type *compound_type_from_name(const struct compound_type *like,
                                                    const char *name, const char *option);

/* A quick test that the values are whole numbers that the type holds. It may reject large ones. */
bool voxels_are_small_ids(const struct voxel_type *type, const double *values, int count);

/* This many doubles stay in the first-level cache. */
enum { VOXEL_RUN = 1024 };

void voxels_decode(const struct voxel_type *type, double *values, const void *stored, int count);

/* Integers are rounded (ties to even) and saturated, and NaN gives 0. */
void voxels_encode(const struct voxel_type *type, void *stored, const double *values, int count);

struct scaling {
    double slope, intercept;
};

/* Decodes, scales unless `scaling` is NULL, and encodes. */
void voxels_convert(const struct voxel_type *to_type, void *to, const struct voxel_type *from_type,
                    const void *from, int64_t count, const struct scaling *scaling);

/* Reverses the byte order, in place. */
void voxels_swap(const struct voxel_type *type, void *voxels, int64_t count);

#endif
