/* What src/lib asks of a back end. */
#ifndef FF_LIB_CORE_BACKEND_H
#define FF_LIB_CORE_BACKEND_H

#include "context.h"
#include "kernels/dispatch/clear_dispatch.h"
#include "kernels/dispatch/curve_dispatch.h"
#include "kernels/dispatch/deform_dispatch.h"
#include "kernels/dispatch/distance_dispatch.h"
#include "kernels/dispatch/mesh_dispatch.h"
#include "kernels/dispatch/posdef_dispatch.h"
#include "kernels/dispatch/pushpull_dispatch.h"
#include "kernels/dispatch/reg_dispatch.h"
#include "kernels/dispatch/resize_dispatch.h"
#include "kernels/dispatch/resize_labels_dispatch.h"
#include "kernels/dispatch/spectral_dispatch.h"
#include "kernels/dispatch/splinc_dispatch.h"

FF_BEGIN_C

typedef struct {
    bool sums_batch; /* a pushpull job may have outputs with a batch stride of 0 */

    /* Fails if the device cannot run. Otherwise makes it current until leave(*previous). */
    ff_status (*enter)(int device, int *previous);
    void (*leave)(int previous);
    void (*release_workspace)(ff_context *ctx);

    /* Grows the context's scratch, of which `cached_bytes` stay in cache between two jobs. */
    ff_status (*reserve_scratch)(ff_context *ctx, size_t bytes, void **memory);
    int64_t cached_bytes;

    /* Calls `run` on ranges that cover [0, count), on several threads. NULL for a GPU. */
    void (*parallel_for)(int threads, int64_t count,
                         void (*run)(void *state, int64_t begin, int64_t end), void *state);

    /* The scratch that a float32 scatter needs for job->carry.memory, if any. */
    size_t (*carry_bytes)(const ff_context *ctx, const ff_pushpull_job *job);

    /* A call reserves workspace for all its jobs before it writes anything. */
    ff_status (*reserve_distance)(ff_context *ctx, const ff_distance_job *job);
    ff_status (*reserve_posdef)(ff_context *ctx, const ff_posdef_job *job);
    ff_status (*reserve_pushpull)(ff_context *ctx, const ff_pushpull_job *job);
    ff_status (*reserve_reg)(ff_context *ctx, const ff_reg_job *job);
    ff_status (*reserve_resize)(ff_context *ctx, const ff_resize_job *job); /* for any shift */
    ff_status (*reserve_resize_labels)(ff_context *ctx, const ff_resize_labels_job *job);

    /* These do not allocate, and fail only if the device does. */
    ff_status (*add_sparse)(ff_context *ctx, const ff_sparse_job *job);
    ff_status (*clear)(ff_context *ctx, const ff_clear_job *job);
    ff_status (*curve)(ff_context *ctx, const ff_curve_job *job);
    ff_status (*distance)(ff_context *ctx, const ff_distance_job *job);
    ff_status (*posdef)(ff_context *ctx, const ff_posdef_job *job);
    ff_status (*pushpull)(ff_context *ctx, const ff_pushpull_job *job);
    ff_status (*reg)(ff_context *ctx, const ff_reg_job *job);
    ff_status (*resize)(ff_context *ctx, const ff_resize_job *job);
    ff_status (*resize_labels)(ff_context *ctx, const ff_resize_labels_job *job);
    ff_status (*splinc)(ff_context *ctx, const ff_splinc_job *job);

    /* These reserve their own workspace, before they write. With dots or a report, which are in
     * host memory, they wait for the device. A report is added to, and has its residual squared. */
    ff_status (*deform)(ff_context *ctx, const ff_deform_job *job, ff_invert_report *report);
    ff_status (*mesh)(ff_context *ctx, const ff_mesh_job *job);
    ff_status (*vectors)(ff_context *ctx, const ff_vectors_job *job, ff_dots *dots);
    ff_status (*transform)(ff_context *ctx, const ff_transform_job *job); /* NULL without FFTW */
    ff_status (*divide)(ff_context *ctx, const ff_divide_job *job);       /* likewise */

    /* Fails, naming the call, if the context's stream cannot be waited for. NULL for the CPU. */
    ff_status (*will_wait)(const ff_context *ctx, const char *name);

    /* A copy on the current device that outlasts the context, and waiting for it. NULL for the CPU.
     */
    ff_status (*upload)(const ff_context *ctx, void **copy, const void *memory, size_t bytes);
    void (*discard)(int device, void *copy);
} ff_backend;

const ff_backend *ff_cpu_backend(void);
const ff_backend *ff_cuda_backend(void);

/* For kDLCPU or kDLCUDA; NULL if that back end is not built. */
const ff_backend *ff_backend_of(DLDeviceType kind);

FF_END_C

#endif
