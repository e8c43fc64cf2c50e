/* pushpull: the vector form of kernels/pushpull_labels.h, on a tile's windows. A label is one word,
 * or two of them for 64 bits. */
#ifndef FF_CPU_PUSHPULL_VOTE_H
#define FF_CPU_PUSHPULL_VOTE_H

#include "pushpull_compact_read.h"
#include "pushpull_compact_write.h"

#if FF_REAL_BITS == 32

#define FF_EACH_POWER_OF_2(X, ...) \
    X(1, __VA_ARGS__) X(2, __VA_ARGS__) X(4, __VA_ARGS__) X(8, __VA_ARGS__)

/* The voxels of the windows, as the last axis runs fastest: the words of their labels. */
typedef struct {
    int voters;
    ff_column label[FF_MAX_VOTERS][2];
} ff_ballot;

/* Reads `count` adjacent labels of each window, 1 or 2, to as many voters. */
FF_INLINE void ff_read_labels(int bytes, int count, const char *field, const ff_index *offset,
                              ptrdiff_t v, ff_column (*label)[2]) {
    ff_vec x[FF_STRIP];
    if (bytes == 8) {
        FF_UNROLL
        for (int j = 0; j < FF_STRIP; j++) {
            const ff_real *from[FF_STRIPS];
            FF_UNROLL
            for (int s = 0; s < FF_STRIPS; s++)
                from[s] = (const ff_real *)field + 2 * (ptrdiff_t)offset[s * FF_STRIP + j];
            x[j] = ff_load_strips(from, 0, 2 * count);
        }
        ff_transpose(x);
    } else if (bytes == 4) {
        ff_load_across((const ff_real *)field, offset, count, x);
    } else {
        const ff_words words = ff_gather_words(field, offset, bytes, bytes * count);
        x[0] = (ff_vec)(words & ((1U << 8 * bytes) - 1));
        x[1] = (ff_vec)(words >> 8 * bytes);
    }
    FF_UNROLL
    for (int e = 0; e < count; e++) {
        label[e][0].vec[v] = x[bytes == 8 ? 2 * e : e];
        if (bytes == 8) label[e][1].vec[v] = x[2 * e + 1];
    }
}

/* Reads one voter, or a square of four whose rows are `down` bytes apart. */
FF_INLINE void ff_read_voters(int bytes, int count, const ff_tile *tile, const char *field,
                              ptrdiff_t down, ff_column (*label)[2]) {
    for (ptrdiff_t v = 0, vectors = tile->vectors; v < vectors; v++) {
        ff_index offset[FF_LANES];
        FF_UNROLL_FULLY
        for (int i = 0; i < FF_LANES; i++) offset[i] = tile->offset[v * FF_LANES + i];
        ff_read_labels(bytes, count == 1 ? 1 : 2, field, offset, v, label);
        if (count == 4) ff_read_labels(bytes, 2, field + down, offset, v, label + 2);
    }
}

static ptrdiff_t ff_voter_offset(const ff_tile *tile, int voter) {
    const ff_field_axis *axis = tile->job->axis;
    ptrdiff_t offset = 0;
    for (int d = tile->job->ndim - 1; d >= 0; voter >>= axis[d--].order)
        offset += tile->step[d][voter & axis[d].order];
    return offset;
}

static void ff_collect_labels(const ff_tile *tile, const char *field, ff_ballot *ballot) {
    const int bytes = ff_type_bytes(tile->job->field_type);
    const int count = ballot->voters >= 4 && ff_voter_offset(tile, 1) == 1 ? 4 : 1;
    const ptrdiff_t down = count == 4 ? ff_voter_offset(tile, 2) * bytes : 0;
    for (int voter = 0; voter < ballot->voters; voter += count) {
        const char *first = field + ff_voter_offset(tile, voter) * bytes;
#define READ(BYTES, COUNT)                    \
    if (bytes == (BYTES) && count == (COUNT)) \
        ff_read_voters(BYTES, COUNT, tile, first, down, &ballot->label[voter]);
        FF_EACH_POWER_OF_2(READ, 1) FF_EACH_POWER_OF_2(READ, 4)
#undef READ
    }
}

/* Most 64-bit labels fit in their low word. */
static bool ff_uses_high_words(const ff_tile *tile, const ff_ballot *ballot) {
    ff_mask any = {0};
    for (int voter = 0; voter < ballot->voters; voter++) {
        FF_UNROLL
        for (ptrdiff_t v = 0; v < tile->vectors; v++)
            any |= (ff_mask)ballot->label[voter][1].vec[v];
    }
    return !ff_all(any == 0);
}

typedef struct {
    ff_mask word[2];
} ff_label;

FF_INLINE ff_mask ff_same_label(int words, ff_label a, ff_label b) {
    return words == 1 ? a.word[0] == b.word[0]
                      : (a.word[0] == b.word[0]) & (a.word[1] == b.word[1]);
}

/* The sum for a label of the weights from `first` on. At its first voter that is its whole score.
 */
FF_INLINE ff_vec ff_score(int voters, int words, const ff_label *label, const ff_vec *weight,
                          ff_label of, ff_vec sum, int first) {
    FF_UNROLL_FULLY
    for (int j = first; j < voters; j++)
        sum += ff_where(ff_same_label(words, of, label[j]), weight[j]);
    return sum;
}

/* `flip` makes the words of labels compare as signed integers, and `least` has been flipped. */
FF_INLINE void ff_keep_lesser(int words, ff_mask eligible, ff_label label, ff_label flip,
                              ff_label *least) {
    const ff_mask low = label.word[0] ^ flip.word[0], high = label.word[1] ^ flip.word[1];
    ff_mask lesser = low < least->word[0];
    if (words == 2) lesser = (high < least->word[1]) | (lesser & (high == least->word[1]));
    least->word[0] ^= (least->word[0] ^ low) & eligible & lesser;
    least->word[1] ^= (least->word[1] ^ high) & eligible & lesser;
}

/* In a folded window, whatever weight is missing went to taps that the boundary sets to 0. */
FF_INLINE ff_label ff_count_votes(int voters, int words, const ff_label *label,
                                  const ff_vec *weight, bool folded, ff_label flip) {
    const ff_label zero = {0};
    ff_vec score[FF_MAX_VOTERS], missing = ff_splat(1), best = ff_splat(0);
    FF_UNROLL_FULLY
    for (int i = 0; i < voters; i++) {
        score[i] = ff_score(voters, words, label, weight, label[i], weight[i], i + 1);
        best = ff_greater(score[i], best);
    }
    ff_label least = {{zero.word[0] + INT32_MAX, zero.word[0] + INT32_MAX}};
    if (folded) {
        FF_UNROLL_FULLY
        for (int i = 0; i < voters; i++) missing -= weight[i];
        missing = ff_score(voters, words, label, weight, zero, missing, 0);
        best = ff_greater(missing, best);
        ff_keep_lesser(words, missing >= best - FF_VOTE_TOLERANCE, zero, flip, &least);
    }
    FF_UNROLL_FULLY
    for (int i = 0; i < voters; i++)
        ff_keep_lesser(words, score[i] >= best - FF_VOTE_TOLERANCE, label[i], flip, &least);
    return (ff_label){{least.word[0] ^ flip.word[0], least.word[1] ^ flip.word[1]}};
}

/* Leaves the winners in the place of the first voter. */
FF_INLINE void ff_elect(int voters, int words, const ff_tile *tile, const char *field,
                        ff_ballot *ballot) {
    const ff_pushpull_job *job = tile->job;
    const int bytes = ff_type_bytes(job->field_type);
    const uint64_t sign = ff_sign_bit(job->field_type) ^ UINT64_C(0x8000000080000000);
    const ff_label flip = {{(ff_mask){0} + (int32_t)sign, (ff_mask){0} + (int32_t)(sign >> 32)}};
    const ff_column *pair[FF_MAX_DIM] = {tile->weights, tile->weights, tile->weights};
    for (int d = job->ndim - 1, count = 0; d >= 0; d--)
        if (job->axis[d].order == 1) pair[count++] = tile->weight[0][d];
    for (ptrdiff_t v = 0, vectors = tile->vectors; v < vectors; v++) {
        ff_prefetch_ahead(tile, tile->block->ahead, field, bytes, v);
        ff_label label[FF_MAX_VOTERS];
        ff_mask differences = {0};
        FF_UNROLL_FULLY
        for (int i = 0; i < voters; i++) {
            label[i] = (ff_label){
                {(ff_mask)ballot->label[i][0].vec[v], (ff_mask)ballot->label[i][words - 1].vec[v]}};
            differences |=
                (label[i].word[0] ^ label[0].word[0]) | (label[i].word[1] ^ label[0].word[1]);
        }
        if (!tile->folded[v] && ff_all(differences == 0)) continue;
        ff_vec weight[FF_MAX_VOTERS], gate = ff_splat(1);
        for (int d = 0; tile->folded[v] && d < job->ndim; d++)
            if (job->axis[d].order == 0) gate *= tile->weight[0][d]->vec[v];
        FF_UNROLL_FULLY
        for (int i = 0; i < voters; i++) {
            weight[i] = gate;
            for (int a = 0; 1 << a < voters; a++) weight[i] *= pair[a][i >> a & 1].vec[v];
        }
        const ff_label winner = ff_count_votes(voters, words, label, weight, tile->folded[v], flip);
        for (int w = 0; w < words; w++) ballot->label[0][w].vec[v] = (ff_vec)winner.word[w];
    }
}

/* Does the job for a tile that has its windows. */
static void ff_pull_tile_labels(const ff_tile *tile) {
    const ff_pushpull_job *job = tile->job;
    const int bytes = ff_type_bytes(job->field_type);
    const uint32_t fill[2] = {(uint32_t)job->fill_label, (uint32_t)(job->fill_label >> 32)};
    ff_ballot ballot;
    ballot.voters = 1;
    for (int d = 0; d < job->ndim; d++) ballot.voters <<= job->axis[d].order;
    for (ptrdiff_t c = 0; c < job->channels; c++) {
        const char *field = tile->field + c * job->field.channel * bytes;
        ff_collect_labels(tile, field, &ballot);
        const int words = bytes == 8 && ff_uses_high_words(tile, &ballot) ? 2 : 1;
#define ELECT(VOTERS, WORDS)                           \
    if (ballot.voters == (VOTERS) && words == (WORDS)) \
        ff_elect(VOTERS, WORDS, tile, field, &ballot);
        FF_EACH_POWER_OF_2(ELECT, 1)
        FF_EACH_POWER_OF_2(ELECT, 2)
#undef ELECT
        for (ff_slots slots = tile->dropped; slots;) {
            const int slot = ff_take_slot(&slots);
            for (int w = 0; w < 2; w++)
                memcpy(&ballot.label[0][w].at[slot], &fill[w], sizeof fill[w]);
        }
        ff_write_words(tile, c * job->values.channel * bytes, bytes, ballot.label[0]);
    }
    for (ff_slots odd = tile->odd; odd;)
        FF_LABEL_POINT(job, &tile->affine, ff_slot_point(tile, ff_take_slot(&odd)));
}

#else

#define ff_pull_tile_labels(tile) __builtin_unreachable()

#endif
#endif
