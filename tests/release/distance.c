#include "expect.h"

int main(void) {
    const DLDataType byte = ff_dtype(kDLUInt, 8);
    const DLTensor mask = ff_tensor_make((uint8_t[]){1, 0, 1, 1}, byte, 1, (int64_t[]){4}),
                   faces = ff_tensor_make((uint8_t[]){0, 1}, byte, 2, (int64_t[]){1, 2});
    ff_measuring measuring = ff_measuring_make(1);
    measuring.spacing[0] = 2;
    double out[4], time[1];
    EXPECT(ff_distance_transform(NULL, TENSOR(out, 4), NULL, &mask, &measuring), out, 2, 0, 2, 4);

    const DLTensor *ends = TENSOR(VALUES(0, 0, 4, 0), 2, 2), *point = TENSOR(VALUES(1, 3), 1, 2);
    ff_mesh *mesh = NULL;
    if (ff_mesh_create(NULL, &mesh, ends, &faces) != FF_OK) return 1;
    EXPECT(ff_mesh_distance(NULL, TENSOR(out, 1), NULL, point, mesh, true), out, -3);
    ff_mesh_destroy(mesh);
    const ff_curve_search search = ff_curve_search_make(1, FF_BOUND_DCT2);
    EXPECT(ff_curve_distance(NULL, TENSOR(out, 1), TENSOR(time, 1), point, ends, &search), time,
           0.25);
    return 0;
}
