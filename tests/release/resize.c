#include "expect.h"

int main(void) {
    ff_resizing linear = ff_resizing_make(1, 1, FF_BOUND_REPLICATE);
    const DLTensor *field = TENSOR(VALUES(1, 2, 4), 3, 1), *ones = TENSOR(VALUES(1, 1, 1, 1), 4, 1);
    double out[6];
    EXPECT(ff_resize(NULL, TENSOR(out, 6, 1), field, &linear), out, 1, 1.25, 1.75, 2.5, 3.5, 4);
    EXPECT(ff_restrict(NULL, TENSOR(out, 2, 1), ones, &linear), out, 2, 2);
    linear.anchor[0] = FF_ANCHOR_CENTERS;
    EXPECT(ff_resize(NULL, TENSOR(out, 5, 1), field, &linear), out, 1, 1.5, 2, 3, 4);
    return 0;
}
