/* resize: a plan that an algorithm makes once, and runs on any fields of the same layout. */
#ifndef FF_LIB_RESIZE_FIELDS_H
#define FF_LIB_RESIZE_FIELDS_H

#include "lib/core/field.h"
#include "plan.h"

/* A field in the form that a plan reads. */
typedef struct {
    ff_field field;
    DLTensor tensor;
    ff_array array;
} ff_field_argument;

/* It starts as all zeros, and points into itself, so it cannot be moved. */
typedef struct {
    ff_field_argument out, in;
    ff_resizing resizing;
    ff_resize_step step;
    ff_resize_plan plan;
} ff_field_resize;

/* As ff_resize_prepare. With `transposes` it is a restrict. */
ff_status ff_field_resize_prepare(ff_field_resize *resize, const ff_call *call, const ff_field *out,
                                  const ff_field *in, const ff_resizing *resizing, bool transposes);

/* The fields have the shapes and strides that it was prepared for. */
ff_status ff_field_resize_run(ff_field_resize *resize, const ff_call *call, const ff_field *out,
                              const ff_field *in);
void ff_field_resize_release(ff_field_resize *resize);

#endif
