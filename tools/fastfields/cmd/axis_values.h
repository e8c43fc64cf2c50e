/* An option that gives a number for each of an image's axes, as in 1,1,2.5. */
#ifndef COMMAND_AXIS_VALUES_H
#define COMMAND_AXIS_VALUES_H

#include "io/image.h"

enum axis_rule {
    WHOLE_NUMBERS,   /* above 0 */
    LENGTHS,         /* above 0; a single one serves every axis of more than one voxel */
    LENGTHS_OR_ZEROS /* likewise, but 0 is allowed */
};

struct axis_values {
    const char *option;
    enum axis_rule rule;
    int count;
    double value[3];
};

struct axis_values parse_axis_values(const char *text, const char *option, enum axis_rule rule);

/* 0 for an axis of one voxel that was given no value. */
double value_along(const struct axis_values *values, const struct reader *in, int axis);

/* Fails if one of the values is over twice the image's longest side, as in a mistaken unit. */
void require_length_fits(const struct axis_values *values, double length, const struct reader *in);

#endif
