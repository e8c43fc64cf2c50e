#include "fft.h"

#include "ff_config.h"

#if FF_FFTW
#include <fftw3.h>
#include <pthread.h>

/* Making and destroying plans both change FFTW's shared tables. Its own lock is not enough: in a
 * program that links fftw3_omp, that lock does nothing. */
static pthread_mutex_t planner = PTHREAD_MUTEX_INITIALIZER;

static void lock_planner(void) {
    (void)pthread_mutex_lock(&planner);
}

static void unlock_planner(void) {
    (void)pthread_mutex_unlock(&planner);
}

/* fork() waits for the planner, so that the child finds it consistent and unlocked. */
__attribute__((constructor)) static void guard_fork(void) {
    (void)pthread_atfork(lock_planner, unlock_planner, unlock_planner);
}

/* FFTW's own lock covers whatever else in the process plans with it. */
static void enable_fftw_lock(void) {
    static bool is_enabled;
    if (is_enabled) return;
    fftw_make_planner_thread_safe();
    fftwf_make_planner_thread_safe();
    is_enabled = true;
}

static void destroy(const ff_fft_plan *plan) {
    lock_planner();
    if (plan->key.real_bits == 32) fftwf_destroy_plan(plan->handle.pointer);
    if (plan->key.real_bits == 64) fftw_destroy_plan(plan->handle.pointer);
    unlock_planner();
}

/* Measured plans would vary from run to run, and so would their rounding. The program may have
 * asked FFTW for threads, which a plan must not start within ours. */
#define MAKE_PLAN(name, X)                                                                       \
    static void *name(ff_fft_key key, void *in, void *out) {                                     \
        const fftw_iodim64 line = {key.length, key.count, key.count}, lines = {key.count, 1, 1}; \
        const int threads = X##planner_nthreads();                                               \
        if (threads > 1) X##plan_with_nthreads(1);                                               \
        void *plan = X##plan_guru64_dft(1, &line, 1, &lines, in, out, FFTW_FORWARD,              \
                                        FFTW_ESTIMATE | FFTW_DESTROY_INPUT);                     \
        if (threads > 1) X##plan_with_nthreads(threads);                                         \
        return plan;                                                                             \
    }
MAKE_PLAN(make_plan_32, fftwf_)
MAKE_PLAN(make_plan_64, fftw_)

ff_status ff_fftw_plan(ff_context *ctx, const ff_fft_plan **plan, ff_fft_key key, void *in,
                       void *out) {
    ff_fft_plan *entry = NULL;
    FF_TRY(ff_fft_plan_find(ctx, &entry, key));
    *plan = entry;
    if (entry->destroy) return FF_OK;
    lock_planner();
    enable_fftw_lock();
    entry->handle.pointer = (key.real_bits == 32 ? make_plan_32 : make_plan_64)(key, in, out);
    unlock_planner();
    if (!entry->handle.pointer)
        return FF_FAIL(FF_ERROR_SHAPE, "FFTW has no plan for a length of %" PRId64, key.length);
    entry->destroy = destroy;
    return FF_OK;
}

void ff_fftw_execute(const ff_fft_plan *plan, void *in, void *out) {
    if (plan->key.real_bits == 32) fftwf_execute_dft(plan->handle.pointer, in, out);
    if (plan->key.real_bits == 64) fftw_execute_dft(plan->handle.pointer, in, out);
}
#endif
