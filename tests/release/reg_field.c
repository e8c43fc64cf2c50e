#include "expect.h"

int main(void) {
    ff_regulariser reg = ff_reg_field_make(1, FF_BOUND_DST2);
    reg.membrane = 1;
    const DLTensor *x = TENSOR(VALUES(0, 1, 0, 0), 4, 1);
    double out[4];
    EXPECT(ff_reg_matvec(NULL, TENSOR(out, 4, 1), x, NULL, NULL, &reg), out, -1, 2, -1, 0);
    EXPECT(ff_reg_diag(NULL, TENSOR(out, 4, 1), NULL, &reg), out, 3, 2, 2, 3);
    EXPECT(ff_reg_kernel(NULL, TENSOR(out, 3, 1), &reg), out, -1, 2, -1);
    EXPECT(ff_reg_energy(NULL, TENSOR(out, 1), x, NULL, &reg), out, 1);
    return 0;
}
