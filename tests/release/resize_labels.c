#include "expect.h"

int main(void) {
    int16_t labels[] = {7, 7, 2, 9, 4, 0}, result[2];
    const DLDataType type = ff_dtype(kDLInt, 16);
    const DLTensor in = ff_tensor_make(labels, type, 2, (int64_t[]){6, 1});
    const DLTensor out = ff_tensor_make(result, type, 2, (int64_t[]){2, 1});
    const ff_resize_labels_options edges = ff_resize_labels_options_make(1);
    const ff_status status = ff_resize_labels(NULL, &out, &in, &edges);
    EXPECT(status, VALUES(result[0], result[1]), 7, 4);
    return 0;
}
