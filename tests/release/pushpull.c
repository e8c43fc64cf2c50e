#include "expect.h"

int main(void) {
    const DLTensor *field = TENSOR(VALUES(1, 2, 4), 3, 1), *ones = TENSOR(VALUES(1, 1), 2, 1);
    const ff_coords at = ff_coords_grid(TENSOR(VALUES(0.5, 2.25), 2, 1));
    const ff_sampling linear = ff_sampling_make(1, FF_BOUND_ZERO);
    double out[3];
    EXPECT(ff_pull(NULL, TENSOR(out, 2, 1), field, &at, &linear), out, 1.5, 3);
    EXPECT(ff_grad(NULL, TENSOR(out, 2, 1, 1), field, &at, &linear), out, 1, -4);
    EXPECT(ff_push(NULL, TENSOR(out, 3, 1), ones, &at, &linear), out, 0.5, 0.5, 0.75);
    EXPECT(ff_count(NULL, TENSOR(out, 3, 1), &at, &linear), out, 0.5, 0.5, 0.75);
    EXPECT(ff_pull_backward(NULL, NULL, TENSOR(out, 2, 1), NULL, ones, field, &at, &linear), out, 1,
           -4);
    const ff_coords moved = ff_coords_make(NULL, ones, TENSOR(VALUES(2, -3), 1, 2));
    EXPECT(ff_pull(NULL, TENSOR(out, 2, 1), field, &moved, &linear), out, 0, 2);
    return 0;
}
