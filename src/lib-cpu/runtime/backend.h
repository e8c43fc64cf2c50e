/* The entries of the CPU back end; lib/backend.h says what each does. */
#ifndef FF_CPU_RUNTIME_BACKEND_H
#define FF_CPU_RUNTIME_BACKEND_H

#include "lib/core/backend.h"

ff_status ff_cpu_add_sparse(ff_context *ctx, const ff_sparse_job *job);
ff_status ff_cpu_reserve_posdef(ff_context *ctx, const ff_posdef_job *job);
ff_status ff_cpu_posdef(ff_context *ctx, const ff_posdef_job *job);
ff_status ff_cpu_reserve_reg(ff_context *ctx, const ff_reg_job *job);
ff_status ff_cpu_reg(ff_context *ctx, const ff_reg_job *job);
ff_status ff_cpu_clear(ff_context *ctx, const ff_clear_job *job);
ff_status ff_cpu_reserve_pushpull(ff_context *ctx, const ff_pushpull_job *job);
size_t ff_cpu_carry_bytes(const ff_context *ctx, const ff_pushpull_job *job);
ff_status ff_cpu_pushpull(ff_context *ctx, const ff_pushpull_job *job);
ff_status ff_cpu_reserve_resize(ff_context *ctx, const ff_resize_job *job);
ff_status ff_cpu_resize(ff_context *ctx, const ff_resize_job *job);
ff_status ff_cpu_reserve_resize_labels(ff_context *ctx, const ff_resize_labels_job *job);
ff_status ff_cpu_resize_labels(ff_context *ctx, const ff_resize_labels_job *job);
ff_status ff_cpu_splinc(ff_context *ctx, const ff_splinc_job *job);
ff_status ff_cpu_deform(ff_context *ctx, const ff_deform_job *job, ff_invert_report *report);
ff_status ff_cpu_vectors(ff_context *ctx, const ff_vectors_job *job, ff_dots *dots);
ff_status ff_cpu_transform(ff_context *ctx, const ff_transform_job *job);
ff_status ff_cpu_divide(ff_context *ctx, const ff_divide_job *job);
ff_status ff_cpu_reserve_distance(ff_context *ctx, const ff_distance_job *job);
ff_status ff_cpu_distance(ff_context *ctx, const ff_distance_job *job);
ff_status ff_cpu_mesh(ff_context *ctx, const ff_mesh_job *job);
ff_status ff_cpu_curve(ff_context *ctx, const ff_curve_job *job);

#endif
