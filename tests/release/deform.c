#include "expect.h"

int main(void) {
    const ff_deforming periodic = ff_deforming_make(1, FF_BOUND_DFT);
    const DLTensor *u = TENSOR(VALUES(0, 0.5, 0), 3, 1), *shift = TENSOR(VALUES(1, 1, 1), 3, 1);
    ff_invert_report report;
    double out[3];
    EXPECT(ff_compose(NULL, TENSOR(out, 3, 1), u, shift, &periodic), out, 1.5, 1, 1);
    EXPECT(ff_exp(NULL, TENSOR(out, 3, 1), shift, &periodic), out, 1, 1, 1);
    EXPECT(ff_jacobian_det(NULL, TENSOR(out, 3, 1), u, &periodic), out, 1.25, 1, 0.75);
    EXPECT(ff_invert(NULL, TENSOR(out, 3, 1), shift, &periodic, &report), out, -1, -1, -1);
    EXPECT(FF_OK, VALUES(report.residual, (double)(report.folded + report.unconverged)), 0, 0);
    return 0;
}
