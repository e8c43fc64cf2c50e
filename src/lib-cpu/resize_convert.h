/* resize: between rows of reals and rows of an array that is compact or has gaps. */
#ifndef FF_CPU_RESIZE_CONVERT_H
#define FF_CPU_RESIZE_CONVERT_H

#include "elements.h"
#include "resize_rows.h"

/* Where the elements of a row of an array lie. */
typedef struct {
    ff_type type;
    bool is_dense;
    ff_index channels, channel_stride, column_stride;
} ff_row_form;

FF_INLINE bool ff_holds_reals(const ff_row_form *form) {
    return form->is_dense && (FF_REAL_BITS == 64 || form->type == FF_FLOAT32);
}

/* `count` elements that follow one another. */
static void ff_decode_run(ff_real *to, const char *from, ff_type type, ptrdiff_t count) {
#if FF_REAL_BITS == 32
#define CASE(unused, TYPE)                                                             \
    case TYPE:                                                                         \
        for (ptrdiff_t i = 0; i < last; i += FF_LANES)                                 \
            ff_store(to + i, ff_load_compact(TYPE, from + i * ff_type_bytes(TYPE)));   \
        ff_store(to + last, ff_load_compact(TYPE, from + last * ff_type_bytes(TYPE))); \
        return;
    const ptrdiff_t last = count - FF_LANES;
    switch (type) {
        FF_EACH_COMPACT(CASE, ~)
    default: break;
    }
#undef CASE
#endif
    (void)type;
    memcpy(to, from, count * sizeof *to);
}

static void ff_encode_run(char *to, const ff_real *from, ff_type type, ptrdiff_t count) {
#if FF_REAL_BITS == 32
#define CASE(unused, TYPE)                                                             \
    case TYPE:                                                                         \
        for (ptrdiff_t i = 0; i < last; i += FF_LANES)                                 \
            ff_store_compact(TYPE, to + i * ff_type_bytes(TYPE), ff_load(from + i));   \
        ff_store_compact(TYPE, to + last * ff_type_bytes(TYPE), ff_load(from + last)); \
        return;
    const ptrdiff_t last = count - FF_LANES;
    switch (type) {
        FF_EACH_COMPACT(CASE, ~)
    default: break;
    }
#undef CASE
#endif
    (void)type;
    memcpy(to, from, count * sizeof *from);
}

/* How many columns at a time are a run that fills a vector, or 0. */
FF_INLINE ff_index ff_columns_in_run(const ff_row_form *form, ff_index columns) {
    if (form->is_dense) return columns * form->channels >= FF_LANES ? columns : 0;
    return form->channel_stride == 1 && form->channels >= FF_LANES;
}

static void ff_read_row(ff_real *to, const char *from, const ff_row_form *form, ff_index columns) {
    const ff_row_form f = *form;
    const ff_index run = ff_columns_in_run(form, columns);
    const ptrdiff_t bytes = ff_type_bytes(f.type);
    for (ff_index x = 0; run && x < columns; x += run)
        ff_decode_run(to + x * f.channels, from + x * f.column_stride * bytes, f.type,
                      run * f.channels);
    for (ff_index c = 0; !run && c < f.channels; c++) {
        for (ff_index x = 0; x < columns; x++) {
            const ff_index offset = x * f.column_stride + c * f.channel_stride;
            to[x * f.channels + c] = FF_REAL_BITS == 64 ? ((const ff_real *)from)[offset]
                                                        : ff_load_element(f.type, from, offset);
        }
    }
}

/* Only reals take a mode other than FF_MODE_SET. */
static void ff_write_row(char *to, const ff_real *from, const ff_row_form *form, ff_index columns,
                         int mode) {
    const ff_row_form f = *form;
    const ff_index run = ff_columns_in_run(form, columns);
    const ptrdiff_t bytes = ff_type_bytes(f.type);
    const ff_real sign = mode == FF_MODE_SUBTRACT ? -1 : 1;
    for (ff_index x = 0; run && x < columns; x += run) {
        char *first = to + x * f.column_stride * bytes;
        if (mode == FF_MODE_SET) {
            ff_encode_run(first, from + x * f.channels, f.type, run * f.channels);
        } else {
            ff_add_row((ff_real *)first, from + x * f.channels, sign, run * f.channels);
        }
    }
    for (ff_index c = 0; !run && c < f.channels; c++) {
        for (ff_index x = 0; x < columns; x++) {
            const ff_index offset = x * f.column_stride + c * f.channel_stride;
            const ff_real value = from[x * f.channels + c];
            if (FF_REAL_BITS == 32 && f.type != FF_FLOAT32) {
                ff_store_element(f.type, to, offset, (float)value);
            } else {
                ff_real *element = (ff_real *)to + offset;
                *element = mode == FF_MODE_SET ? value : *element + sign * value;
            }
        }
    }
}

#endif
