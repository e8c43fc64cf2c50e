#include "majority.h"

/* Where a new voxel lies along one axis, counted from the outer edge of the old ones. */
struct span {
    double low, high;
    int64_t first, end; /* the old voxels that it meets */
};

struct ballot {
    uint64_t rank;
    const void *voxel;
    double weight;
};

struct tally {
    struct ballot *ballots;
    int64_t count;
};

static struct span span_of(const struct array *in, const matrix *map, int d, int64_t index) {
    double middle = map->m[d][d] * (double)index + map->m[d][3] + 0.5;
    double reach = fmax(map->m[d][d], 1) / 2;
    double low = fmax(middle - reach, 0), high = fmin(middle + reach, (double)in->shape[d]);
    return (struct span){low, high, (int64_t)low, (int64_t)ceil(high)};
}

static double overlap(const struct span *span, int64_t i) {
    double low = (double)i, high = low + 1;
    return (high < span->high ? high : span->high) - (low > span->low ? low : span->low);
}

/* Few ids meet in most voxels, so a short search merges nearly all, and elect() sorts the rest. */
static void cast(struct tally *tally, struct ballot ballot) {
    enum { SEARCHED = 8 };
    for (int64_t i = tally->count - 1; i >= 0 && i >= tally->count - SEARCHED; i--)
        if (tally->ballots[i].rank == ballot.rank) {
            tally->ballots[i].weight += ballot.weight;
            return;
        }
    tally->ballots[tally->count++] = ballot;
}

static void cast_all(struct tally *tally, const struct array *in, const struct span span[3]) {
    for (int64_t z = span[2].first; z < span[2].end; z++)
        for (int64_t y = span[1].first; y < span[1].end; y++) {
            double area = overlap(&span[2], z) * overlap(&span[1], y);
            for (int64_t x = span[0].first; x < span[0].end; x++) {
                const void *voxel = array_at(in, x + y * in->strides[1] + z * in->strides[2]);
                cast(tally, (struct ballot){voxel_rank(in->format.type, voxel), voxel,
                                            area * overlap(&span[0], x)});
            }
        }
}

static int compare_ranks(const void *a, const void *b) {
    uint64_t x = ((const struct ballot *)a)->rank, y = ((const struct ballot *)b)->rank;
    return (x > y) - (x < y);
}

static const void *elect(const struct tally *tally) {
    struct ballot *ballots = tally->ballots;
    qsort(ballots, (size_t)tally->count, sizeof *ballots, compare_ranks);
    double largest = 0;
    for (int64_t i = 0; i < tally->count; i++) {
        if (i > 0 && ballots[i].rank == ballots[i - 1].rank)
            ballots[i].weight += ballots[i - 1].weight;
        largest = fmax(largest, ballots[i].weight);
    }
    /* Round-off must not break a tie. */
    while (ballots->weight < largest * (1 - 1e-9)) ballots++;
    return ballots->voxel;
}

void majority_shrink(struct array *out, const struct array *in, const matrix *map) {
    size_t most = 1;
    for (int d = 0; d < 3; d++) most *= (size_t)fmin(map->m[d][d] + 3, (double)in->shape[d]);
    SCOPED_MEMORY struct ballot *ballots = allocate_zeros(most, sizeof *ballots);
    int64_t next = 0;
    for (int64_t z = 0; z < out->shape[2]; z++)
        for (int64_t y = 0; y < out->shape[1]; y++) {
            struct span span[3] = {[1] = span_of(in, map, 1, y), span_of(in, map, 2, z)};
            for (int64_t x = 0; x < out->shape[0]; x++) {
                span[0] = span_of(in, map, 0, x);
                struct tally tally = {ballots, 0};
                cast_all(&tally, in, span);
                memcpy(array_at(out, next++), elect(&tally), (size_t)in->format.type->bytes);
            }
        }
}
