#include "splinc_factors.h"

#include "kernels/bound.h"
#include "kernels/spline.h"

/* Entry (i, j) of a matrix is band[i][MIDDLE + j - i]. */
enum { MIDDLE = FF_MAX_REACH, WIDTH = 2 * FF_MAX_REACH + 1 };

/* How many bits a sweep forgets with each sample: -log2 of the largest pole, rounded down. */
static const double bits_per_sample[FF_MAX_TAPS] = {0, 0, 2.54, 1.89, 1.46, 1.21, 1.03, 0.90};

static void fill_band(double band[][WIDTH], int n, int order, int bound, bool transpose) {
    const int reach = order / 2;
    double weight[FF_MAX_TAPS];
    ff_spline_weights(order, 0, order % 2 ? 0 : 0.5, weight);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < WIDTH; j++) band[i][j] = 0;
    for (int i = 0; i < n; i++) {
        for (int k = -reach; k <= reach; k++) {
            const ff_folded tap = ff_fold(bound, i + k, n);
            const int64_t row = transpose ? tap.index : i, column = transpose ? i : tap.index;
            band[row][MIDDLE + column - row] += tap.sign * weight[k + reach];
        }
    }
}

/* Gaussian elimination without pivoting: no pivot of these matrices is below 0.05. */
static void eliminate(double band[][WIDTH], int n, int reach, ff_factor_row *factors) {
    for (int i = 0; i < n; i++) {
        ff_factor_row *row = &factors[i];
        *row = (ff_factor_row){0};
        for (int j = (int)ff_min(reach, i); j > 0; j--) {
            const double multiple = band[i][MIDDLE - j] * factors[i - j].scale;
            row->lower[j - 1] = multiple;
            for (int k = 1; k <= reach; k++)
                band[i][MIDDLE - j + k] -= multiple * band[i - j][MIDDLE + k];
        }
        row->scale = 1 / band[i][MIDDLE];
        for (int k = 1; k <= reach; k++) row->upper[k - 1] = band[i][MIDDLE + k] * row->scale;
    }
}

void ff_splinc_factorise(ff_splinc_job *job, bool transpose) {
    if (job->order < 2) return;
    /* A circulant matrix has the factors that a long line settles to, whatever its boundary. */
    const bool circulant = job->bound == FF_BOUND_DFT;
    const int n = circulant ? FF_FACTOR_ROWS : (int)ff_min(job->length, FF_FACTOR_ROWS);
    double band[FF_FACTOR_ROWS][WIDTH];
    fill_band(band, n, job->order, circulant ? FF_BOUND_ZERO : job->bound, transpose);
    eliminate(band, n, job->order / 2, job->factors);
    job->horizon = (int)((job->real_bits == 32 ? 26 : 55) / bits_per_sample[job->order]) + 1;
}
