/* Threads make and destroy FFT plans at once, in a program that interface.sh links with fftw3_omp.
 *
 * A race there only sometimes corrupts the heap, so this takes the place of the two functions that
 * must not overlap, and counts the callers. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include <fastfields/fastfields.h>
#include <fftw3.h>

enum { THREADS = 4, SOLVES = 50, LONGEST = 96 };

static atomic_int inside, destroyed, failures;

static void enter(void) {
    failures += inside++ > 0;
    (void)sched_yield();
}

fftw_plan fftw_plan_guru64_dft(int rank, const fftw_iodim64 *dims, int howmany_rank,
                               const fftw_iodim64 *howmany_dims, fftw_complex *in,
                               fftw_complex *out, int sign, unsigned flags) {
    __typeof__(fftw_plan_guru64_dft) *real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "fftw_plan_guru64_dft");
    enter();
    fftw_plan plan = real(rank, dims, howmany_rank, howmany_dims, in, out, sign, flags);
    inside--;
    return plan;
}

void fftw_destroy_plan(fftw_plan p) {
    __typeof__(fftw_destroy_plan) *real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "fftw_destroy_plan");
    enter();
    real(p);
    inside--;
    destroyed++;
}

/* Without a context, each solve makes its plan and destroys it. */
static void *solve(void *unused) {
    ff_regulariser reg = ff_reg_field_make(1, FF_BOUND_DCT2);
    reg.absolute = reg.membrane = 1;
    const ff_solver solver = ff_solver_make(1e-10);
    double x[LONGEST], g[LONGEST] = {1};
    for (int i = 0; i < SOLVES; i++) {
        int64_t size[] = {LONGEST - i % 4, 1};
        const DLTensor out = ff_tensor_make(x, ff_float64(), 2, size),
                       in = ff_tensor_make(g, ff_float64(), 2, size);
        ff_solve_report report;
        failures += ff_solve(NULL, &out, &in, NULL, NULL, &reg, &solver, &report) != FF_OK ||
                    report.outcome != FF_CONVERGED;
    }
    return unused;
}

int main(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, solve, NULL) != 0) return 1;
    for (int i = 0; i < THREADS; i++) failures += pthread_join(threads[i], NULL) != 0;
    return failures > 0 || destroyed < THREADS * SOLVES;
}
