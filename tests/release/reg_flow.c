#include "expect.h"

int main(void) {
    ff_regulariser reg = ff_reg_flow_make(1, FF_BOUND_SLIDING);
    reg.shears = 0.5;
    reg.div = 1;
    const DLTensor *x = TENSOR(VALUES(1, 1, 1), 3, 1), *hessian = TENSOR(VALUES(1), 1);
    double out[3];
    EXPECT(ff_reg_matvec(NULL, TENSOR(out, 3, 1), x, hessian, NULL, &reg), out, 5, 1, 5);
    EXPECT(ff_reg_precond(NULL, TENSOR(out, 3, 1), x, hessian, NULL, &reg), out, 1 / 7.0, 0.2,
           1 / 7.0);
    EXPECT(ff_reg_relax(NULL, TENSOR(out, 3, 1), TENSOR(VALUES(5, 1, 5), 3, 1), hessian, NULL, &reg,
                        50),
           out, 1, 1, 1);
    return 0;
}
