/* Rotates a small image about its centre with cubic splines, and prints it.
 *
 *   cc rotate.c $(pkg-config --cflags --libs fastfields) -o rotate
 */
#include <stdio.h>

#include <fastfields/fastfields.h>

enum { SIZE = 5 };

int main(void) {
    float image[SIZE][SIZE], rotated[SIZE][SIZE];
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++) image[i][j] = (float)(10 * i + j + 11);

    /* The affine takes each pixel of the output to where it lies in the input. */
    const double cosine = 0.8, sine = 0.6, centre = (SIZE - 1) / 2.0;
    double matrix[2][3] = {{cosine, -sine, centre * (1 - cosine + sine)},
                           {sine, cosine, centre * (1 - cosine - sine)}};

    int64_t image_shape[] = {SIZE, SIZE, 1}, matrix_shape[] = {2, 3}; /* one channel */
    const DLTensor field = ff_tensor_make(image, ff_float32(), 3, image_shape);
    const DLTensor out = ff_tensor_make(rotated, ff_float32(), 3, image_shape);
    const DLTensor affine = ff_tensor_make(matrix, ff_float64(), 2, matrix_shape);

    const ff_prefilter prefilter = ff_prefilter_make(2, 3, FF_BOUND_DCT2);
    const ff_coords at = ff_coords_affine(&affine);
    ff_sampling cubic = ff_sampling_make(3, FF_BOUND_DCT2);
    cubic.extrapolate = FF_EXTRAPOLATE_EDGES; /* 0 outside the image */

    if (ff_spline_coeff(NULL, &field, &field, &prefilter) != FF_OK ||
        ff_pull(NULL, &out, &field, &at, &cubic) != FF_OK) {
        (void)fprintf(stderr, "%s\n", ff_last_error());
        return 1;
    }
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++) printf("%5.1f%c", rotated[i][j], j < SIZE - 1 ? ' ' : '\n');
    return 0;
}
