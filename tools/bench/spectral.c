/* Times a spectral solve of a 192^3 flow against FFTW's transforms alone, planned with
 * FFTW_MEASURE. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <fastfields/fastfields.h>
#include <fftw3.h>
#include <omp.h>

enum { N = 192, VALUES = 3 * N * N * N, RUNS = 5 };

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static fftwf_plan plan(ff_bound bound, bool is_forward, float *real, fftwf_complex *complex) {
    const int n[] = {N, N, N};
    const fftwf_r2r_kind kind = is_forward ? FFTW_REDFT10 : FFTW_REDFT01,
                         kinds[] = {kind, kind, kind};
    const int reals = N * N * N, complexes = N * N * (N / 2 + 1);
    if (bound == FF_BOUND_DCT2)
        return fftwf_plan_many_r2r(3, n, 3, real, NULL, 1, reals, real, NULL, 1, reals, kinds,
                                   FFTW_MEASURE);
    if (is_forward)
        return fftwf_plan_many_dft_r2c(3, n, 3, real, NULL, 1, reals, complex, NULL, 1, complexes,
                                       FFTW_MEASURE);
    return fftwf_plan_many_dft_c2r(3, n, 3, complex, NULL, 1, complexes, real, NULL, 1, reals,
                                   FFTW_MEASURE);
}

static bool print_row(ff_context *ctx, ff_bound bound, float *x, float *g, fftwf_complex *complex) {
    fftwf_plan forward = plan(bound, true, x, complex), backward = plan(bound, false, x, complex);
    int64_t shape[] = {N, N, N, 3};
    const DLTensor out = ff_tensor_make(x, ff_float32(), 4, shape),
                   in = ff_tensor_make(g, ff_float32(), 4, shape);
    ff_regulariser reg = ff_reg_flow_make(3, bound);
    reg.absolute = 1e-3;
    reg.bending = 1;
    reg.div = bound == FF_BOUND_DFT ? 0.2 : 0;
    ff_solver solver = ff_solver_make(1e-3);
    solver.method = FF_METHOD_SPECTRAL;
    ff_solve_report report = {FF_BROKE_DOWN, 0, 0};
    double ours[RUNS], bare[RUNS];
    for (int run = 0; run < RUNS; run++) {
        const double start = omp_get_wtime();
        if (ff_solve(ctx, &out, &in, NULL, NULL, &reg, &solver, &report) != FF_OK)
            puts(ff_last_error());
        ours[run] = omp_get_wtime() - start;
        fftwf_execute(forward);
        fftwf_execute(backward);
        bare[run] = omp_get_wtime() - start - ours[run];
    }
    fftwf_destroy_plan(forward);
    fftwf_destroy_plan(backward);
    qsort(ours, RUNS, sizeof *ours, compare);
    qsort(bare, RUNS, sizeof *bare, compare);
    const double ratio = ours[RUNS / 2] / bare[RUNS / 2];
    printf("A spectral solve, %s: %.0f ms; FFTW alone: %.0f ms; %.2fx, at most 1.5x: %s\n",
           ff_bound_name(bound), 1e3 * ours[RUNS / 2], 1e3 * bare[RUNS / 2], ratio,
           ratio <= 1.5 ? "met" : "MISSED");
    return report.outcome == FF_CONVERGED && report.iterations == 1;
}

int main(void) {
    float *x = fftwf_alloc_real(VALUES), *g = fftwf_alloc_real(VALUES);
    fftwf_complex *complex = fftwf_alloc_complex(VALUES);
    ff_context *ctx = NULL;
    bool passes = x && g && complex && fftwf_init_threads() && ff_context_create(&ctx) == FF_OK;
    for (int i = 0; passes && i < VALUES; i++) g[i] = (float)sin((double)i * i);
    if (passes) fftwf_plan_with_nthreads(ff_context_get_threads(ctx));
    passes = passes && print_row(ctx, FF_BOUND_DCT2, x, g, complex) &&
             print_row(ctx, FF_BOUND_DFT, x, g, complex);
    if (!passes) puts("The spectral solve did not converge in one step.");
    ff_context_destroy(ctx);
    fftwf_free(x);
    fftwf_free(g);
    fftwf_free(complex);
    return !passes;
}
