#include "expect.h"

int main(void) {
    double line[] = {1, 4, 1, 0};
    const ff_prefilter cubic = ff_prefilter_make(1, 3, FF_BOUND_DFT);
    EXPECT(ff_spline_coeff(NULL, TENSOR(line, 4, 1), TENSOR(line, 4, 1), &cubic), line, 0, 6, 0, 0);
    return 0;
}
