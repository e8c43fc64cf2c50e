/* Calls of compose, exp, jacobian_det and invert, and displacement fields to give them. */
#ifndef TESTS_PROBLEMS_DEFORM_H
#define TESTS_PROBLEMS_DEFORM_H

#include "support/subject.h"

/* The arrays of a subject, and of a backward pass's, whose V may be a history. */
enum { U, V, OUT };
enum { D_OUT = 2, D_U, D_V };

typedef enum { COMPOSE, EXP, JACOBIAN, INVERT, OPERATIONS } deform_operation;

typedef struct {
    deform_operation operation;
    ff_deforming options;
    ff_invert_report report;
    bool keeps_c_order; /* the output's layout sets the order of the axes, and so the rounding */
    int omitted;        /* D_U or D_V, if a backward pass is not to find it */
} deform_request;

subject deform_subject(deform_request *r, array *u, array *v, layout how);
layout random_flow_layout(void);
array *run_deform(deform_request *r, deform_operation op, array *u, array *v);

/* The backward pass of the request's operation. Running it loads the gradients. */
subject backward_subject(deform_request *r, array *d_out, array *u, array *v, layout how);
subject run_backward(deform_request *r, deform_operation op, array *d_out, array *u, array *v);
array *history_of(const deform_request *r, const array *velocity, int count);

/* The pull that gives component c of u(p + v(p)). */
ff_sampling sampling_of_component(const ff_deforming *options, int c);

/* Within this many roundings of 1, and one of the element. */
void expect_close_or_not_finite(const array *a, const double *expected, double roundings);

deform_request random_deform_request(int ndim);
shape random_flow_shape(int ndim);
array *scale_array(array *a, double factor);
array *with_nonfinite(array *a);

/* Each component is a sum of sinusoids, with one period along each axis. */
array *smooth_flow(shape s, int bits, double amplitude);

#endif
