/* filter: loads the planes of a fused pass into shared memory. A thread keeps to one column, and
 * the block tabulates its rows and planes, so the boundaries cost nothing at each step. */
#ifndef FF_CUDA_FILTER_PLANE_LOADER_H
#define FF_CUDA_FILTER_PLANE_LOADER_H

#include "samples.h"

/* An entry of a table is a sample's index, its complement if the sample is negated, or this. */
enum { ZERO_ENTRY = INT32_MIN };

/* The groups of rows that a thread has in flight, if they go through registers. */
enum { CONVERTED_GROUPS = 3 };

typedef struct __attribute__((aligned(16))) {
    int32_t at[FF_ROW_GROUP];
} row_group;

FF_DEVICE int sign_of_entry(int32_t entry) {
    return entry >= 0 ? 1 : entry == ZERO_ENTRY ? 0 : -1;
}

FF_DEVICE int32_t index_of_entry(int32_t entry) {
    return entry >= 0 ? entry : entry == ZERO_ENTRY ? 0 : ~entry;
}

/* Tabulates the samples from the first tap of result `origin`. Returns whether any of those that
 * this thread took is negated. */
FF_DEVICE bool tabulate(int32_t *table, int count, const ff_filter_dim *dim, int64_t origin) {
    bool negates = false;
    FF_NO_UNROLL
    for (int i = (int)threadIdx.x; i < count; i += FF_BLOCK_THREADS) {
        int32_t entry = ZERO_ENTRY;
        if (origin + i < dim->size + dim->count - 1) {
            const ff_folded sample = ff_fold(dim->bound, origin + i + dim->first, dim->n);
            if (sample.sign) entry = (int32_t)(sample.sign > 0 ? sample.index : ~sample.index);
            negates |= sample.sign < 0;
        }
        table[i] = entry;
    }
    return negates;
}

/* A thread takes every `loaders`th group of its column's rows, from `rows` up to `end`. */
typedef struct {
    const char *from;
    const row_group *rows, *end;
    ff_real *to;
    int sign;
} column_rows;

/* As ff_copy_async, but unless it `copies`, it writes 0 and ignores the source. */
FF_DEVICE void copy_or_clear_async(ff_real *shared, const ff_real *global, bool copies) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile(
        "{ .reg .pred p; setp.eq.u32 p, %3, 0; cp.async.ca.shared.global [%0], [%1], %2, p; }" ::
            "r"((unsigned)__cvta_generic_to_shared(shared)),
        "l"(__cvta_generic_to_global(global)), "n"(sizeof(ff_real)), "r"((unsigned)copies)
        : "memory");
#else
    *shared = copies ? *global : 0;
#endif
}

FF_DEVICE void copy_column(const ff_filter_fused_args *args, column_rows column) {
    const int32_t least = column.sign ? 0 : INT32_MAX; /* the entries below it give zeros */
    FF_NO_UNROLL
    for (; column.rows < column.end; column.rows += args->loaders, column.to += args->group_pitch) {
        const row_group rows = *column.rows;
        FF_UNROLL
        for (int k = 0; k < FF_ROW_GROUP; k++) {
            ff_real *to = column.to + k * args->y_pitch;
            const char *from = column.from + (int64_t)rows.at[k] * args->in_row_stride;
            copy_or_clear_async(to, (const ff_real *)from, rows.at[k] >= least);
        }
    }
}

FF_DEVICE void convert_column(ff_type type, const ff_filter_fused_args *args, column_rows column,
                              bool negates) {
    const int32_t least = !column.sign ? INT32_MAX : negates ? ZERO_ENTRY + 1 : 0;
    FF_NO_UNROLL
    while (column.rows < column.end) {
        ff_real batch[CONVERTED_GROUPS][FF_ROW_GROUP];
        FF_UNROLL
        for (int g = 0; g < CONVERTED_GROUPS; g++) {
            if (column.rows + g * args->loaders >= column.end) break;
            const row_group rows = column.rows[g * args->loaders];
            FF_UNROLL
            for (int k = 0; k < FF_ROW_GROUP; k++) {
                const int32_t index = negates ? index_of_entry(rows.at[k]) : rows.at[k];
                const char *from = column.from + (int64_t)index * args->in_row_stride;
                batch[g][k] = rows.at[k] >= least ? load_raw(type, from) : 0;
            }
        }
        FF_UNROLL
        for (int g = 0; g < CONVERTED_GROUPS; g++) {
            if (column.rows >= column.end) break;
            FF_UNROLL
            for (int k = 0; k < FF_ROW_GROUP; k++) {
                const ff_real sample = decode_raw(type, batch[g][k]);
                const bool is_negated = negates && (column.rows->at[k] ^ column.sign) < 0;
                column.to[k * args->y_pitch] = is_negated ? -sample : sample;
            }
            column.rows += args->loaders;
            column.to += args->group_pitch;
        }
    }
}

/* The samples are there after ff_wait_for_copies. */
FF_DEVICE void load_column(const ff_filter_fused_args *args, column_rows column,
                           bool negates_rows) {
    const ff_type type = args->arrays.in_type;
    FF_HIDE_GLOBAL(column.from);
    if (negates_rows || column.sign < 0) {
        WITH_TYPE(type, convert_column, args, column, true);
    } else if (is_real(type)) {
        copy_column(args, column);
    } else {
        WITH_TYPE(type, convert_column, args, column, false);
    }
}

#endif
