#include "loops.h"

ff_status ff_loops_reserve(ff_loops *loops, ff_context *ctx, int capacity) {
    if (!loops->memory.at) loops->memory = FF_INDICES_INLINE(loops->inline_storage);
    FF_TRY(ff_indices_reserve(&loops->memory, ctx, (size_t)capacity * sizeof(ff_loop)));
    loops->at = loops->memory.at;
    loops->count = 0;
    return FF_OK;
}

void ff_loops_release(ff_loops *loops) {
    ff_indices_release(&loops->memory);
}

void ff_loops_add(ff_loops *loops, const ff_loop *loop) {
    if (loop->size == 1) return;
    int i = loops->count++;
    for (; i > 0 && loops->at[i - 1].rank < loop->rank; i--) loops->at[i] = loops->at[i - 1];
    loops->at[i] = *loop;
}

bool ff_loops_join(ff_loops *loops, int i) {
    ff_loop *inner = &loops->at[i];
    for (int a = 0; a < FF_LOOP_ARRAYS; a++)
        if (inner[-1].stride[a] != inner->stride[a] * inner->size) return false;
    inner->size *= inner[-1].size;
    ff_loops_take(loops, i - 1);
    return true;
}

void ff_loops_join_all(ff_loops *loops) {
    for (int i = loops->count - 1; i > 0; i--) ff_loops_join(loops, i);
}

ff_loop ff_loops_take(ff_loops *loops, int i) {
    if (i < 0) return (ff_loop){.size = 1};
    const ff_loop taken = loops->at[i];
    for (loops->count--; i < loops->count; i++) loops->at[i] = loops->at[i + 1];
    return taken;
}

void ff_loops_give(ff_loops *loops, int64_t size[3], ff_operand *const *operands, int count) {
    ff_loops_join_all(loops);
    for (int d = 2; d >= 0; d--) {
        const ff_loop loop = ff_loops_take(loops, loops->count - 1);
        size[d] = loop.size;
        for (int a = 0; a < count; a++) operands[a]->stride[d] = loop.stride[a];
    }
}

int64_t ff_loops_total(const ff_loops *loops) {
    int64_t total = 1;
    for (int i = 0; i < loops->count; i++) total *= loops->at[i].size;
    return total;
}

void ff_loops_offsets(const ff_loops *loops, int64_t iteration, int64_t offset[FF_LOOP_ARRAYS]) {
    for (int a = 0; a < FF_LOOP_ARRAYS; a++) offset[a] = 0;
    for (int i = loops->count - 1; i >= 0; i--) {
        const ff_loop *loop = &loops->at[i];
        for (int a = 0; a < FF_LOOP_ARRAYS; a++)
            offset[a] += iteration % loop->size * loop->stride[a];
        iteration /= loop->size;
    }
}

void ff_loops_move(const ff_loops *loops, int64_t iteration, ff_operand *const *operands,
                   const ff_array *arrays, int count) {
    int64_t offset[FF_LOOP_ARRAYS];
    ff_loops_offsets(loops, iteration, offset);
    for (int a = 0; a < count; a++)
        if (arrays[a].data) operands[a]->data = arrays[a].data + offset[a] * (arrays[a].bits / 8);
}

static int64_t sort_key(int64_t size, int64_t stride) {
    return size == 1 ? INT64_MAX : stride ? ff_abs(stride) : INT64_MAX - 1;
}

void ff_sort_axes(int count, const int64_t *size, const int64_t *stride, int order[FF_MAX_DIM]) {
    for (int d = 0; d < FF_MAX_DIM; d++) order[d] = d < count ? d : 0;
    for (int d = 1; d < count; d++)
        for (int e = d; e > 0 && sort_key(size[order[e - 1]], stride[order[e - 1]]) <
                                     sort_key(size[order[e]], stride[order[e]]);
             e--)
            FF_SWAP(order[e - 1], order[e]);
}
