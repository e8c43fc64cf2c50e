/* pushpull: the label vote on a tile's windows. This is the SIMD form of kernels/pushpull/labels.h.
 * A label is one 32-bit word, or two for 64-bit types. */
#ifndef FF_CPU_PUSHPULL_VOTE_H
#define FF_CPU_PUSHPULL_VOTE_H

#include "compact_read.h"
#include "compact_write.h"

#if FF_REAL_BITS == 32

#define FF_EACH_POWER_OF_2(X, ...) \
    X(1, __VA_ARGS__) X(2, __VA_ARGS__) X(4, __VA_ARGS__) X(8, __VA_ARGS__)

/* The labels at the windows' voxels, with the job's last axis running fastest. */
typedef struct {
    ff_soa label[FF_MAX_VOTERS][2];
    int voters;
    /* The voters' indices with the caller's last axis fastest, and the job's axis for each bit. */
    int place[FF_MAX_VOTERS], axis[FF_MAX_DIM];
} ff_tile_voters;

/* The SIMD form of ff_round_half_up, for a tile that is located and has no windows yet. */
static void ff_round_halves_up(ff_tile *tile) {
    for (int d = 0; d < tile->job->ndim; d++) {
        ff_vec *u = tile->u[d].vec;
        const ptrdiff_t count = tile->job->axis[d].order ? tile->vectors : 0;
        FF_UNROLL
        for (ptrdiff_t v = 0; v < count; v++)
            u[v] = ff_greater(ff_where(u[v] >= FF_NEAR_HALF, ff_splat(FF_PAST_HALF)), u[v]);
    }
}

/* The bit of axis d in the number of a voter, or 0 if it has one tap. */
static int ff_voter_bit(const ff_pushpull_job *job, int d) {
    int bit = job->axis[d].order;
    for (int e = d + 1; e < job->ndim; e++) bit <<= job->axis[e].order;
    return bit;
}

static void ff_init_voters(const ff_pushpull_job *job, ff_tile_voters *votes) {
    votes->voters = 1;
    votes->place[0] = 0;
    int axis_of[FF_MAX_DIM] = {0};
    for (int d = 0; d < job->ndim; d++) axis_of[job->axis[d].component] = d;
    for (int component = job->ndim - 1, axes = 0; component >= 0; component--) {
        const int d = axis_of[component];
        if (!job->axis[d].order) continue;
        const int bit = ff_voter_bit(job, d);
        for (int i = 0; i < votes->voters; i++)
            votes->place[votes->voters + i] = votes->place[i] | bit;
        votes->voters *= 2;
        votes->axis[axes++] = d;
    }
}

/* Reads `count` adjacent labels of each window, 1 or 2, to as many voters. */
FF_INLINE void ff_read_labels(int bytes, int count, const char *field, const ff_index *offset,
                              ptrdiff_t v, ff_soa (*label)[2]) {
    ff_vec x[FF_LANES_128];
    if (bytes == 8) {
        FF_UNROLL
        for (int j = 0; j < FF_LANES_128; j++) {
            const ff_real *from[FF_VEC128S];
            FF_UNROLL
            for (int s = 0; s < FF_VEC128S; s++)
                from[s] = (const ff_real *)field + 2 * (ptrdiff_t)offset[s * FF_LANES_128 + j];
            x[j] = ff_load_vec128s(from, 0, 2 * count);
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
                              ptrdiff_t down, ff_soa (*label)[2]) {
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

static void ff_collect_labels(const ff_tile *tile, const char *field, ff_tile_voters *votes) {
    const int bytes = ff_type_bytes(tile->job->field_type);
    const int count = votes->voters >= 4 && ff_voter_offset(tile, 1) == 1 ? 4 : 1;
    const ptrdiff_t down = count == 4 ? ff_voter_offset(tile, 2) * bytes : 0;
    for (int voter = 0; voter < votes->voters; voter += count) {
        const char *first = field + ff_voter_offset(tile, voter) * bytes;
#define READ(BYTES, COUNT)                    \
    if (bytes == (BYTES) && count == (COUNT)) \
        ff_read_voters(BYTES, COUNT, tile, first, down, &votes->label[voter]);
        FF_EACH_POWER_OF_2(READ, 1) FF_EACH_POWER_OF_2(READ, 4)
#undef READ
    }
}

/* Sets `u` to the weight of the second voxel in the folded windows of axis d. If the weights sum to
 * less than 1, a tap is past a zero boundary: the voxel with no weight takes its place, with label
 * 0. */
static void ff_unfold_axis(ff_tile *tile, int d, int words, ff_tile_voters *votes) {
    const int bit = ff_voter_bit(tile->job, d);
    if (!bit && tile->job->axis[d].bound != FF_BOUND_ZERO) return;
    const ff_soa *weight = tile->weight[0][d];
    for (int v = 0; v < tile->vectors; v++) {
        if (!tile->folded[v]) continue;
        const ff_vec first = weight[0].vec[v], second = bit ? weight[1].vec[v] : ff_splat(0);
        tile->u[d].vec[v] = second;
        const ff_mask is_whole = first + second == 1;
        if (ff_all(is_whole)) continue;
        const ff_mask keeps[2] = {is_whole | (first > 0), is_whole | (second > 0)};
        tile->u[d].vec[v] += ff_where(~keeps[1], 1 - first);
        for (int i = 0; i < votes->voters; i++)
            for (int w = 0; w < words; w++)
                votes->label[i][w].vec[v] =
                    ff_where(keeps[(i & bit) != 0], votes->label[i][w].vec[v]);
    }
}

/* Most 64-bit labels fit in their low word. */
static bool ff_uses_high_words(const ff_tile *tile, const ff_tile_voters *votes) {
    ff_mask any = {0};
    for (int voter = 0; voter < votes->voters; voter++) {
        FF_UNROLL
        for (ptrdiff_t v = 0; v < tile->vectors; v++) any |= (ff_mask)votes->label[voter][1].vec[v];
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

FF_INLINE ff_label ff_select_label(int words, ff_mask mask, ff_label a, ff_label b) {
    FF_UNROLL
    for (int w = 0; w < words; w++)
        b.word[w] = (ff_mask)ff_select(mask, (ff_vec)a.word[w], (ff_vec)b.word[w]);
    return b;
}

/* The SIMD form of ff_rank_voters, whose axes are sorted already. */
FF_INLINE void ff_rank_lanes(int voters, int words, const ff_vec *const *upper, ptrdiff_t v,
                             ff_label *label, ff_vec *weight) {
    weight[0] = ff_splat(1);
    FF_UNROLL
    for (int a = 0, bit = 1; bit < voters; a++, bit *= 2) {
        const ff_vec u = upper[a][v], nearer = ff_greater(u, 1 - u);
        FF_UNROLL_FULLY
        for (int i = 0; i < voters; i++) {
            if (i & bit) continue;
            const ff_label low = label[i], high = label[i | bit];
            label[i] = ff_select_label(words, u > 0.5F, high, low);
            label[i | bit] = ff_select_label(words, u > 0.5F, low, high);
        }
        FF_UNROLL
        for (int i = 0; i < bit; i++) {
            weight[i | bit] = weight[i] * (1 - nearer);
            weight[i] *= nearer;
        }
    }
}

/* The SIMD form of ff_first_winner. */
FF_INLINE ff_label ff_first_winner_lanes(int voters, int words, const ff_label *label,
                                         const ff_vec *weight) {
    ff_label winner = label[0];
    ff_vec best = {0};
    FF_UNROLL_FULLY
    for (int i = voters - 2; i >= 0; i--) {
        ff_vec score = weight[i];
        FF_UNROLL_FULLY
        for (int j = i + 1; j < voters; j++)
            score += ff_where(ff_same_label(words, label[i], label[j]), weight[j]);
        const bool is_last = i == voters - 2;
        winner = is_last
                     ? label[i]
                     : ff_select_label(words, score >= best - FF_VOTE_TOLERANCE, label[i], winner);
        best = is_last ? score : ff_greater(score, best);
    }
    return winner;
}

/* Writes the winners over the first voter's labels. */
FF_INLINE void ff_vote_tile(int voters, int words, const ff_tile *tile, const char *field,
                            ff_tile_voters *votes) {
    const int bytes = ff_type_bytes(tile->job->field_type);
    const ff_vec *upper[FF_MAX_DIM] = {0};
    const ff_soa *buffer[FF_MAX_VOTERS] = {0};
    for (int a = 0; 1 << a < voters; a++) upper[a] = tile->u[votes->axis[a]].vec;
    for (int i = 0; i < voters; i++) buffer[i] = votes->label[votes->place[i]];
    for (ptrdiff_t v = 0, vectors = tile->vectors; v < vectors; v++) {
        ff_prefetch_ahead(tile, tile->block->ahead, field, bytes, v);
        ff_label label[FF_MAX_VOTERS];
        ff_mask differences = {0};
        FF_UNROLL_FULLY
        for (int i = 0; i < voters; i++) {
            label[i] =
                (ff_label){{(ff_mask)buffer[i][0].vec[v], (ff_mask)buffer[i][words - 1].vec[v]}};
            differences |=
                (label[i].word[0] ^ label[0].word[0]) | (label[i].word[1] ^ label[0].word[1]);
        }
        if (voters == 1 || ff_all(differences == 0)) continue;
        ff_vec weight[FF_MAX_VOTERS];
        ff_rank_lanes(voters, words, upper, v, label, weight);
        const ff_label winner = ff_first_winner_lanes(voters, words, label, weight);
        for (int w = 0; w < words; w++) votes->label[0][w].vec[v] = (ff_vec)winner.word[w];
    }
}

/* Runs FF_OP_LABELS on a tile whose windows are set. */
static void ff_pull_tile_labels(ff_tile *tile) {
    const ff_pushpull_job *job = tile->job;
    const int bytes = ff_type_bytes(job->field_type);
    const uint32_t fill[2] = {(uint32_t)job->fill_label, (uint32_t)(job->fill_label >> 32)};
    ff_tile_voters votes;
    ff_init_voters(job, &votes);
    for (ptrdiff_t c = 0; c < job->field.channels; c++) {
        const char *field = tile->field + c * job->field.channel_stride * bytes;
        ff_collect_labels(tile, field, &votes);
        const int words = bytes == 8 && ff_uses_high_words(tile, &votes) ? 2 : 1;
        for (int d = 0; tile->any_folded && d < job->ndim; d++)
            ff_unfold_axis(tile, d, words, &votes);
#define VOTE(VOTERS, WORDS)                           \
    if (votes.voters == (VOTERS) && words == (WORDS)) \
        ff_vote_tile(VOTERS, WORDS, tile, field, &votes);
        FF_EACH_POWER_OF_2(VOTE, 1)
        FF_EACH_POWER_OF_2(VOTE, 2)
#undef VOTE
        for (int v = 0; tile->dropped && v < tile->vectors; v++) {
            const ff_mask dropped = ff_mask_of((unsigned)(tile->dropped >> v * FF_LANES));
            const ff_mask finite = ~ff_mask_of((unsigned)(tile->not_finite >> v * FF_LANES));
            for (int w = 0; w < 2; w++) {
                ff_vec *label = &votes.label[0][w].vec[v];
                *label = ff_select(dropped, (ff_vec)((ff_words)finite & fill[w]), *label);
            }
        }
        ff_write_words(tile, c * job->values.channel_stride * bytes, bytes, votes.label[0]);
    }
    for (ff_slots fallback = tile->fallback; fallback;)
        FF_LABEL_POINT(job, &tile->affine, ff_slot_point(tile, ff_take_slot(&fallback)));
}

#else

#define ff_round_halves_up(tile) __builtin_unreachable()
#define ff_pull_tile_labels(tile) __builtin_unreachable()

#endif
#endif
