#include "matrices.h"

int entries_of(matrix_form form, int channels) {
    return form == PACKED ? channels * (channels + 1) / 2 : form == DIAGONAL ? channels : 1;
}

array *random_matrices(shape leading, matrix_form form, int channels, int bits, layout how) {
    if (form == NO_MATRIX) return NULL;
    const int entries = entries_of(form, channels);
    how.may_repeat = false;
    array *a = array_new(join(leading, SHAPE(entries)), bits, how);
    for (int64_t i = 0; i < a->count; i++)
        a->value[i] =
            i % entries < channels ? random_real(1, 2) : random_real(-0.9, 0.9) / channels;
    array_store(a);
    return a;
}

double matrix_entry(const double *matrix, int64_t entries, int channels, int i, int j) {
    if (i == j) return matrix[entries == 1 ? 0 : i];
    if (entries <= channels) return 0;
    const int row = i < j ? i : j, column = i + j - row;
    int place = channels;
    for (int earlier = 0; earlier < row; earlier++) place += channels - 1 - earlier;
    return matrix[place + column - row - 1];
}

void add_matrix_products(estimate *sum, const array *matrices, const double *vectors, shape s) {
    if (!matrices) return;
    const int channels = (int)s.size[s.rank - 1];
    const int64_t voxels = product(&s, 0, s.rank - 1);
    const int64_t entries = s.size[s.rank - 1] = matrices->shape.size[matrices->shape.rank - 1];
    const double *all = broadcast_values(matrices, s);
    for (int64_t v = 0; v < voxels; v++)
        for (int i = 0; i < channels; i++)
            for (int j = 0; j < channels; j++)
                if (i == j || entries > channels)
                    add_term(&sum[v * channels + i], vectors[v * channels + j],
                             matrix_entry(all + v * entries, entries, channels, i, j), 0);
}

shape shrink_for_broadcast(shape s) {
    shape shrunk = {0};
    for (int a = 0; a < s.rank; a++) {
        const bool is_cut = one_in(4);
        if (!is_cut || shrunk.rank > 0 || one_in(2))
            shrunk.size[shrunk.rank++] = is_cut ? 1 : s.size[a];
    }
    return shrunk;
}

void apply_mode(estimate *result, const array *old, ff_mode mode) {
    for (int64_t i = 0; mode != FF_MODE_SET && i < old->count; i++) {
        if (mode == FF_MODE_SUBTRACT) result[i].value = -result[i].value;
        add_term(&result[i], old->value[i], 1, 0);
    }
}
