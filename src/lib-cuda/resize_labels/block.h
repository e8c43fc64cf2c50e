/* resize_labels: the vote of a large window, by all the threads of a block. */
#ifndef FF_CUDA_RESIZE_LABELS_BLOCK_H
#define FF_CUDA_RESIZE_LABELS_BLOCK_H

#include "kernels/resize_labels/vote.h"
#include "lib-cuda/runtime/kernel.h"

enum { FF_TALLY_GROUPS = 16 };

typedef struct {
    ff_tally of_thread[FF_BLOCK_THREADS], of_group[FF_TALLY_GROUPS];
    unsigned long long keys; /* in the table */
} ff_vote_shared;

FF_DEVICE ff_tally ff_merge_tallies(bool adds, const ff_tally *tallies, int count, int stride) {
    ff_tally merged = tallies[0];
    FF_NO_UNROLL
    for (int i = stride; i < count; i += stride) {
        if (adds) ff_add_tally(&merged, tallies[i]);
        if (!adds) ff_keep_winner(&merged, tallies[i]);
    }
    return merged;
}

/* Every thread gets the sum of all the threads' tallies, or else their winner. */
FF_DEVICE ff_tally ff_block_tally(bool adds, ff_tally own) {
    ff_vote_shared *shared = (ff_vote_shared *)ff_shared_memory();
    shared->of_thread[threadIdx.x] = own;
    __syncthreads();
    if (threadIdx.x < FF_TALLY_GROUPS)
        shared->of_group[threadIdx.x] = ff_merge_tallies(adds, &shared->of_thread[threadIdx.x],
                                                         FF_BLOCK_THREADS, FF_TALLY_GROUPS);
    __syncthreads();
    return ff_merge_tallies(adds, shared->of_group, FF_TALLY_GROUPS, 1);
}

/* A thread's iterator over every FF_BLOCK_THREADS-th voxel of a box. */
typedef struct {
    int64_t at[FF_MAX_DIM];
    int step[FF_MAX_DIM];
} ff_box_walk;

FF_DEVICE ff_box_walk ff_box_walk_start(const ff_label_box *box) {
    ff_box_walk walk;
    int number = (int)threadIdx.x, step = FF_BLOCK_THREADS;
    FF_UNROLL
    for (int d = 2; d >= 0; d--) {
        const ff_label_window *w = &box->window[d];
        const int size = (int)ff_min(d ? w->last - w->first + 1 : INT32_MAX, FF_BLOCK_THREADS + 1);
        walk.at[d] = w->first + number % size;
        walk.step[d] = step % size;
        number /= size, step /= size;
    }
    return walk;
}

/* Gives the next voxel's vote, if there is one. */
FF_DEVICE bool ff_box_walk_next(int bytes, const ff_label_box *box, ff_box_walk *walk,
                                ff_tally *vote) {
    if (walk->at[0] > box->window[0].last) return false;
    *vote = ff_voxel_tally(bytes, box, walk->at[0], walk->at[1], walk->at[2]);
    bool carry = false;
    FF_UNROLL
    for (int d = 2; d >= 0; d--) {
        const ff_label_window *w = &box->window[d];
        walk->at[d] += walk->step[d] + carry;
        carry = d > 0 && walk->at[d] > w->last;
        if (carry) walk->at[d] -= w->last - w->first + 1;
    }
    return true;
}

/* Adds a vote, and returns whether the table is still at most half full. A thread stops when it is
 * not, so the table needs a spare slot for each thread. */
FF_DEVICE bool ff_enter_vote(ff_tally *table, int bits, ff_tally vote) {
    if (!vote.key) return true;
    const uint64_t mask = ((uint64_t)1 << bits) - 1;
    for (uint64_t slot = ff_hash_key(vote.key) >> (64 - bits);; slot = (slot + 1) & mask) {
        const unsigned long long key = atomicCAS(&table[slot].key, 0ULL, vote.key);
        if (key && key != vote.key) continue;
        atomicAdd(&table[slot].weight, vote.weight);
        atomicMax(&table[slot].priority, vote.priority);
        return key || atomicAdd(&((ff_vote_shared *)ff_shared_memory())->keys, 1ULL) <= mask / 2;
    }
}

/* Tallies the keys of one partition and updates each thread's `best`. Returns false if they did
 * not fit. */
FF_DEVICE bool ff_tally_part(int bytes, const ff_label_box *box, ff_tally *table, int bits,
                             uint64_t part, uint64_t parts, ff_tally *best) {
    ff_vote_shared *shared = (ff_vote_shared *)ff_shared_memory();
    const uint64_t slots = (uint64_t)1 << bits;
    const ff_tally none = {0, 0, 0};
    for (uint64_t slot = threadIdx.x; slot < slots; slot += FF_BLOCK_THREADS) table[slot] = none;
    if (threadIdx.x == 0) shared->keys = 0;
    __syncthreads();
    ff_tally vote, run = none; /* consecutive votes for one key share one set of atomics */
    bool fits = true;
    for (ff_box_walk walk = ff_box_walk_start(box);
         fits && ff_box_walk_next(bytes, box, &walk, &vote);) {
        if (!vote.key || (ff_hash_key(vote.key) & (parts - 1)) != part) continue;
        if (vote.key == run.key) {
            ff_add_tally(&run, vote);
        } else {
            fits = ff_enter_vote(table, bits, run);
            run = vote;
        }
    }
    if (fits) ff_enter_vote(table, bits, run);
    __syncthreads();
    fits = shared->keys <= slots / 2;
    for (uint64_t slot = threadIdx.x; fits && slot < slots; slot += FF_BLOCK_THREADS)
        ff_keep_winner(best, table[slot]);
    __syncthreads();
    return fits;
}

/* All the block's threads must call this. */
FF_DEVICE uint64_t ff_vote_in_block(int bytes, const ff_label_box *box, ff_tally *table, int bits) {
    ff_tally vote, best = {0, 0, UINT64_MAX};
    for (ff_box_walk walk = ff_box_walk_start(box); ff_box_walk_next(bytes, box, &walk, &vote);)
        if (!vote.key) best.weight += vote.weight;
    best = ff_block_tally(true, best);
    if (best.weight >= ff_box_weight(box) - best.weight) return box->nearest_label;
    for (uint64_t part = 0, parts = 1; part < parts;)
        if (!ff_tally_part(bytes, box, table, bits, part++, parts, &best)) part = 0, parts *= 2;
    return ff_block_tally(false, best).key ^ box->nearest_label;
}

#endif
