/* The exported functions of version 1.0. One that changes its type no longer compiles here. */
#include <fastfields/fastfields.h>

typedef const DLTensor *T;

const char *ff_bound_name(int);
ff_status ff_bound_from_name(ff_bound *, const char *);
ff_status ff_context_create(ff_context **);
void ff_context_destroy(ff_context *);
ff_status ff_context_set_threads(ff_context *, int);
int ff_context_get_threads(const ff_context *);
ff_status ff_context_set_stream(ff_context *, void *);
ff_status ff_context_set_deterministic(ff_context *, bool);
ff_status ff_context_set_allocator(ff_context *, DLDeviceType, const ff_allocator *);
ff_status ff_device_check(DLDevice);
const char *ff_get_isa(void);
ff_status ff_set_isa(const char *);
const char *ff_last_error(void);
const char *ff_version(void);
const char *ff_build_options(void);
ff_status ff_compose(ff_context *, T, T, T, const ff_deforming *);
ff_status ff_exp(ff_context *, T, T, const ff_deforming *);
ff_status ff_jacobian_det(ff_context *, T, T, const ff_deforming *);
ff_status ff_invert(ff_context *, T, T, const ff_deforming *, ff_invert_report *);
ff_status ff_distance_transform(ff_context *, T, T, T, const ff_measuring *);
ff_status ff_mesh_create(ff_context *, ff_mesh **, T, T);
void ff_mesh_destroy(ff_mesh *);
ff_status ff_mesh_distance(ff_context *, T, T, T, ff_mesh *, bool);
ff_status ff_curve_distance(ff_context *, T, T, T, T, const ff_curve_search *);
ff_status ff_sym_matvec(ff_context *, T, T, T, ff_mode);
ff_status ff_sym_matvec_backward(ff_context *, T, T, T, ff_mode);
ff_status ff_sym_solve(ff_context *, T, T, T, T);
ff_status ff_sym_invert(ff_context *, T, T);
ff_status ff_pull(ff_context *, T, T, const ff_coords *, const ff_sampling *);
ff_status ff_pull_labels(ff_context *, T, T, const ff_coords *, const ff_sampling *);
ff_status ff_push(ff_context *, T, T, const ff_coords *, const ff_sampling *);
ff_status ff_count(ff_context *, T, const ff_coords *, const ff_sampling *);
ff_status ff_grad(ff_context *, T, T, const ff_coords *, const ff_sampling *);
ff_status ff_hess(ff_context *, T, T, const ff_coords *, const ff_sampling *);
ff_status ff_pull_backward(ff_context *, T, T, T, T, T, const ff_coords *, const ff_sampling *);
ff_status ff_push_backward(ff_context *, T, T, T, T, T, const ff_coords *, const ff_sampling *);
ff_status ff_count_backward(ff_context *, T, T, T, const ff_coords *, const ff_sampling *);
ff_status ff_grad_backward(ff_context *, T, T, T, T, T, const ff_coords *, const ff_sampling *);
ff_status ff_reg_matvec(ff_context *, T, T, T, T, const ff_regulariser *);
ff_status ff_reg_diag(ff_context *, T, T, const ff_regulariser *);
ff_status ff_reg_kernel(ff_context *, T, const ff_regulariser *);
ff_status ff_reg_energy(ff_context *, T, T, T, const ff_regulariser *);
ff_status ff_reg_density(ff_context *, T, T, T, const ff_regulariser *);
ff_status ff_reg_precond(ff_context *, T, T, T, T, const ff_regulariser *);
ff_status ff_reg_relax(ff_context *, T, T, T, T, const ff_regulariser *, int);
ff_status ff_resize(ff_context *, T, T, const ff_resizing *);
ff_status ff_resize_labels(ff_context *, T, T, const ff_resize_labels_options *);
ff_status ff_restrict(ff_context *, T, T, const ff_resizing *);
ff_status ff_solve(ff_context *, T, T, T, T, const ff_regulariser *, const ff_solver *,
                   ff_solve_report *);
ff_status ff_spline_coeff(ff_context *, T, T, const ff_prefilter *);
