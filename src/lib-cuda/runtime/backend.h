/* The entries of the CUDA back end's table. */
#ifndef FF_CUDA_RUNTIME_BACKEND_H
#define FF_CUDA_RUNTIME_BACKEND_H

#include "lib/core/backend.h"

FF_BEGIN_C

ff_status ff_cuda_enter(int device, int *previous);
void ff_cuda_leave(int previous);
ff_status ff_cuda_clear(ff_context *ctx, const ff_clear_job *job);
ff_status ff_cuda_reserve_posdef(ff_context *ctx, const ff_posdef_job *job);
ff_status ff_cuda_posdef(ff_context *ctx, const ff_posdef_job *job);
ff_status ff_cuda_reserve_reg(ff_context *ctx, const ff_reg_job *job);
ff_status ff_cuda_reg(ff_context *ctx, const ff_reg_job *job);
ff_status ff_cuda_add_sparse(ff_context *ctx, const ff_sparse_job *job);
ff_status ff_cuda_reserve_pushpull(ff_context *ctx, const ff_pushpull_job *job);
size_t ff_cuda_carry_bytes(const ff_context *ctx, const ff_pushpull_job *job);
ff_status ff_cuda_pushpull(ff_context *ctx, const ff_pushpull_job *job);
ff_status ff_cuda_reserve_resize(ff_context *ctx, const ff_resize_job *job);
ff_status ff_cuda_resize(ff_context *ctx, const ff_resize_job *job);
ff_status ff_cuda_reserve_resize_labels(ff_context *ctx, const ff_resize_labels_job *job);
ff_status ff_cuda_resize_labels(ff_context *ctx, const ff_resize_labels_job *job);
ff_status ff_cuda_splinc(ff_context *ctx, const ff_splinc_job *job);
ff_status ff_cuda_deform(ff_context *ctx, const ff_deform_job *job, ff_invert_report *report);
ff_status ff_cuda_vectors(ff_context *ctx, const ff_vectors_job *job, ff_dots *dots);
ff_status ff_cuda_transform(ff_context *ctx, const ff_transform_job *job);
ff_status ff_cuda_divide(ff_context *ctx, const ff_divide_job *job);
ff_status ff_cuda_reserve_distance(ff_context *ctx, const ff_distance_job *job);
ff_status ff_cuda_distance(ff_context *ctx, const ff_distance_job *job);
ff_status ff_cuda_mesh(ff_context *ctx, const ff_mesh_job *job);
ff_status ff_cuda_curve(ff_context *ctx, const ff_curve_job *job);

FF_END_C

#endif
