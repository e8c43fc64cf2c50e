/* Every header, limit and constructor. */
#include <fastfields/api/deform.h>
#include <fastfields/api/distance.h>
#include <fastfields/api/posdef.h>
#include <fastfields/api/pushpull.h>
#include <fastfields/api/reg.h>
#include <fastfields/api/reg_field.h>
#include <fastfields/api/reg_flow.h>
#include <fastfields/api/resize.h>
#include <fastfields/api/solve.h>
#include <fastfields/api/splinc.h>
#include <fastfields/core/bound.h>
#include <fastfields/core/context.h>
#include <fastfields/core/device.h>
#include <fastfields/core/status.h>
#include <fastfields/core/tensor.h>
#include <fastfields/core/version.h>

#include "expect.h"

#define HOLDS(values, ...) EXPECT(FF_OK, VALUES values, __VA_ARGS__)

_Static_assert(FF_MAX_DIM == 3 && FF_MAX_CHOSEN_AXES == 8, "these size the members of structs");
#define AT_LEAST(limit, released) _Static_assert((limit) - (released) >= 0, "limits may only rise")
AT_LEAST(FF_MAX_RANK, 64);
AT_LEAST(FF_MAX_ORDER, 7);
AT_LEAST(FF_MAX_ELEMENTS, 0x1000000000000);
AT_LEAST(FF_MAX_THREADS, 1024);
AT_LEAST(FF_MAX_EXP_STEPS, 64);
AT_LEAST(FF_MAX_FACES, 0x10000000);

static int go_on(void *user, int iterations, double residual) {
    return user || iterations < 0 || residual < 0;
}

int main(void) {
    const DLTensor t = ff_tensor_make(NULL, ff_float32(), 0, NULL);
    HOLDS((t.device.device_type, t.dtype.code, t.dtype.bits, !t.strides), kDLCPU, kDLFloat, 32, 1);
    const ff_coords at = ff_coords_coarse(&t, 3);
    HOLDS((at.displacement == &t, at.units, at.coarse_order, !at.coarse_affine), 1, 0, 3, 1);
    HOLDS((ff_coords_affine(&t).affine == &t, ff_coords_displacement(&t).coarse_order), 1, 0);
    const ff_sampling s = ff_sampling_make(3, FF_BOUND_DFT);
    HOLDS((s.order[2], s.bound[2], s.extrapolate, s.mode, s.margin, s.fill, s.ties, s.abs), 3, 6, 0,
          0, 0.05, 0, 0, 0);
    const ff_prefilter p = ff_prefilter_make(2, 3, FF_BOUND_DFT);
    HOLDS((p.ndim, p.axis[0], p.axis[1], p.order[1], p.bound[1], p.transpose), 2, -3, -2, 3, 6, 0);
    const ff_resizing r = ff_resizing_make(3, 2, FF_BOUND_DFT);
    HOLDS((r.mode, r.order[2], r.anchor[2], r.antialias[2], r.scale[2], r.shift[2]), 0, 2, 0, 0, 1,
          0);
    const ff_resize_labels_options l = ff_resize_labels_options_make(2);
    HOLDS((l.ndim, l.anchor[2], l.scale[2], l.shift[2]), 2, 0, 1, 0);
    const ff_regulariser g = ff_regulariser_make(FF_REG_FLOW, 3, FF_BOUND_SLIDING);
    HOLDS((g.kind, g.mode, g.bound[2], g.voxel_size[2], !g.per_channel), 1, 0, 7, 1, 1);
    HOLDS((g.absolute, g.membrane, g.bending, g.shears, g.div), 0, 0, 0, 0, 0);
    ff_solver v = ff_solver_make(0.5);
    HOLDS((v.method, v.preconditioner, v.max_iterations, v.warm_start, v.tolerance, !v.progress), 0,
          0, 1000, 0, 0.5, 1);
    v.progress = go_on;
    const ff_deforming d = ff_deforming_make(3, FF_BOUND_DFT);
    HOLDS((d.bound[2], d.steps, d.max_iterations, d.tolerance), 6, 8, 100, 1e-3);
    const ff_measuring m = ff_measuring_make(2);
    HOLDS((m.metric, m.features, m.squared, m.axis[0], m.spacing[1]), 0, 0, 0, -2, 1);
    const ff_curve_search c = ff_curve_search_make(3, FF_BOUND_DFT);
    HOLDS((c.samples, c.refinement, c.max_iterations, c.squared, c.tolerance * 1e8, !c.times), 8, 1,
          100, 0, 1, 1);
    HOLDS((ff_allocator_make(NULL, NULL, &v).user == &v,
           ff_allocator_make(NULL, NULL, &v).capturable != 0),
          1, 0);
    return 0;
}
