/* Calls of compose, exp, jacobian_det and invert, and displacement fields to give them. */
#ifndef TESTS_PROBLEMS_DEFORM_H
#define TESTS_PROBLEMS_DEFORM_H

#include "support/subject.h"

enum { U, V, OUT };
typedef enum { COMPOSE, EXP, JACOBIAN, INVERT, OPERATIONS } deform_operation;

typedef struct {
    deform_operation operation;
    ff_deforming options;
    ff_invert_report report;
    bool keeps_c_order; /* the output's layout sets the order of the axes, and so the rounding */
} deform_request;

subject deform_subject(deform_request *r, array *u, array *v, layout how);
layout random_flow_layout(void);
array *run_deform(deform_request *r, deform_operation op, array *u, array *v);
deform_request random_deform_request(int ndim);
shape random_flow_shape(int ndim);
array *scale_array(array *a, double factor);

/* Each component is a sum of sinusoids, with one period along each axis. */
array *smooth_flow(shape s, int bits, double amplitude);

#endif
