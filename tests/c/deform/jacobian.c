/* The Jacobian determinant, against finite differences in float64. */
#include "support/problems/deform.h"

TARGET_TEST(the_determinant_matches_finite_differences) {
    for (int trial = 0; trial < trials(180); trial++) {
        release_arrays();
        const int ndim = 1 + trial % 3;
        deform_request r = random_deform_request(ndim);
        const shape s = join(SHAPE(2), random_flow_shape(ndim));
        array *u = random_array(s, random_bits(), random_flow_layout());
        double *expected = scratch(u->count / ndim, sizeof *expected);
        for (int64_t i = 0; i < u->count; i += ndim) {
            double m[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
            for (int d = 0; d < ndim; d++) {
                const int64_t n = s.size[1 + d], at = index_along(&s, 1 + d, i),
                              step = product(&s, 2 + d, s.rank);
                const bool wraps = r.options.bound[d] == FF_BOUND_DFT;
                const int64_t low = at - (wraps || at > 0), high = at + (wraps || at < n - 1);
                for (int c = 0; high > low && c < ndim; c++)
                    m[c][d] += (u->value[i + c + (high % n - at) * step] -
                                u->value[i + c + ((low + n) % n - at) * step]) /
                               (double)(high - low);
            }
            for (int k = 0; k < 3; k++)
                expected[i / ndim] += m[0][k] * (m[1][(k + 1) % 3] * m[2][(k + 2) % 3] -
                                                 m[1][(k + 2) % 3] * m[2][(k + 1) % 3]);
        }
        expect_values(run_deform(&r, JACOBIAN, u, NULL), expected, 200 * epsilon(u->bits));
    }
}
