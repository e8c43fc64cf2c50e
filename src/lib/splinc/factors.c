#include "factors.h"

#include "kernels/common/bound.h"
#include "kernels/common/spline.h"

/* Entry (i, j) of a matrix is band[i][MIDDLE + j - i]. */
enum { MIDDLE = FF_SPLINC_MAX_RADIUS, WIDTH = 2 * FF_SPLINC_MAX_RADIUS + 1 };

/* The decay of a sweep's state, in bits a sample: -log2 of the largest pole, rounded down. */
static const double bits_per_sample[FF_MAX_TAPS] = {0, 0, 2.54, 1.89, 1.46, 1.21, 1.03, 0.90};

static void fill_band(double band[][WIDTH], int n, int order, int bound, bool transpose) {
    const int radius = order / 2;
    double weight[FF_MAX_TAPS];
    ff_spline_weights(order, 0, order % 2 ? 0 : 0.5, weight);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < WIDTH; j++) band[i][j] = 0;
    for (int i = 0; i < n; i++) {
        for (int k = -radius; k <= radius; k++) {
            const ff_folded tap = ff_fold(bound, i + k, n);
            const int64_t row = transpose ? tap.index : i, column = transpose ? i : tap.index;
            band[row][MIDDLE + column - row] += tap.sign * weight[k + radius];
        }
    }
}

/* Gaussian elimination without pivoting: no pivot of these matrices is below 0.05. It leaves L
 * below the diagonal, and U on and above it. */
static void eliminate(double band[][WIDTH], int n, int radius) {
    for (int i = 0; i < n; i++) {
        for (int j = (int)ff_min(radius, i); j > 0; j--) {
            band[i][MIDDLE - j] /= band[i - j][MIDDLE];
            for (int k = 1; k <= radius; k++)
                band[i][MIDDLE - j + k] -= band[i][MIDDLE - j] * band[i - j][MIDDLE + k];
        }
    }
}

/* With D the sums of U's rows, the sweeps invert L D and D^-1 U. */
static void find_sweeps(ff_splinc_job *job, double band[][WIDTH], int n) {
    double sum[FF_FACTOR_ROWS] = {0};
    for (int i = 0; i < n; i++) {
        for (int k = MIDDLE; k < WIDTH; k++) sum[i] += band[i][k];
        ff_factor_row *forward = &job->factors[0][i], *backward = &job->factors[1][i];
        const double inverse_pivot = 1 / band[i][MIDDLE];
        forward->scale = 1 / sum[i];
        backward->scale = sum[i] * inverse_pivot;
        for (int j = 1; j <= FF_SPLINC_MAX_RADIUS; j++) {
            forward->gain[j - 1] = j > i ? 0 : -band[i][MIDDLE - j] * sum[i - j] * forward->scale;
            backward->gain[j - 1] = -band[i][MIDDLE + j] * inverse_pivot;
        }
    }
    const ff_factor_row *middle = &job->factors[1][(n - 1) / 2];
    for (int j = 0; j < FF_SPLINC_MAX_RADIUS; j++)
        job->lead -= middle->gain[j] * (j + 1) / middle->scale;
}

void ff_splinc_factorise(ff_splinc_job *job, bool transpose) {
    job->horizon = 0;
    job->lead = 0;
    if (job->order < 2) return;
    /* A circulant matrix has the factors that those of a long line converge to, whatever its
     * boundary. */
    const bool circulant = job->bound == FF_BOUND_DFT;
    const int n = circulant ? FF_FACTOR_ROWS : (int)ff_min(job->length, FF_FACTOR_ROWS);
    double band[FF_FACTOR_ROWS][WIDTH];
    fill_band(band, n, job->order, circulant ? FF_BOUND_ZERO : job->bound, transpose);
    eliminate(band, n, job->order / 2);
    find_sweeps(job, band, n);
    job->horizon = (int)((job->real_bits == 32 ? 26 : 55) / bits_per_sample[job->order]) + 1;
}
