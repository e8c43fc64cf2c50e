#include "expect.h"

int main(void) {
    const DLTensor *matrix = TENSOR(VALUES(2, 1, 1), 3);
    double out[3];
    EXPECT(ff_sym_matvec(NULL, TENSOR(out, 2), matrix, TENSOR(VALUES(1, 2), 2), FF_MODE_SET), out,
           4, 3);
    EXPECT(ff_sym_solve(NULL, TENSOR(out, 2), matrix, TENSOR(out, 2), NULL), out, 1, 2);
    EXPECT(ff_sym_invert(NULL, TENSOR(out, 3), matrix), out, 1, 2, -1);
    return 0;
}
