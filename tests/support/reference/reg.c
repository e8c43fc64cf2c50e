#include "reg.h"

/* A difference along one axis: its taps, and each voxel's coefficient in the mean weight, at
 * offsets -1, 0 and 1 from its site. The site of an edge is its first voxel. */
typedef struct {
    double tap[3], weight_tap[3];
} difference;

static const difference none = {{0, 1, 0}, {0, 1, 0}}, first = {{0, -1, 1}, {0, 0.5, 0.5}};
static const difference second = {{1, -2, 1}, {0.25, 0.5, 0.25}};
static const difference central = {{-0.5, 0, 0.5}, {0, 1, 0}};

typedef struct {
    const ff_regulariser *reg;
    int64_t size[3], channels, start; /* of the current batch item */
    const double *x, *y, *weight;
    double eps;
    reg_reference sums;
} grid;

/* A difference of one channel, along each axis. */
typedef struct {
    int channel;
    const difference *along[3];
} factor;

typedef struct {
    int count;
    int64_t element[4];
    double value[4];
} taps;

static int bound_of(const grid *g, int d, int channel) {
    const int bound = d < g->reg->ndim ? g->reg->bound[d] : FF_BOUND_DFT;
    if (bound == FF_BOUND_SLIDING && g->reg->kind == FF_REG_FLOW && channel == d)
        return FF_BOUND_DST2;
    if (bound == FF_BOUND_SLIDING || bound == FF_BOUND_REPLICATE) return FF_BOUND_DCT2;
    return bound == FF_BOUND_DCT1 && g->size[d] <= 2 ? FF_BOUND_DFT : bound;
}

/* Reflects i until it is inside, and returns its sign. */
static int reflect(int bound, int64_t n, int64_t *i, bool of_weight) {
    int sign = 1;
    while (*i < 0 || *i >= n) {
        const bool is_low = *i < 0, is_ghost = *i == -1 || *i == n;
        if (bound == FF_BOUND_ZERO || (bound == FF_BOUND_DST1 && (is_ghost || of_weight))) {
            *i = is_low ? 0 : n - 1;
            return of_weight;
        }
        const int gap = bound == FF_BOUND_DCT1 ? 0 : bound == FF_BOUND_DST1 ? 2 : 1;
        *i = bound == FF_BOUND_DFT ? (*i + n) % n : is_low ? -gap - *i : 2 * (n - 1) + gap - *i;
        if (bound == FF_BOUND_DST1 || bound == FF_BOUND_DST2) sign = -sign;
    }
    return of_weight ? 1 : sign;
}

static double inside_fraction(const difference *kind, int bound, int64_t n, int64_t site) {
    const bool has_zeros = bound == FF_BOUND_ZERO || bound == FF_BOUND_DST1;
    if (kind == &first) {
        if (site == -1 || site == n - 1) return has_zeros ? 1 : bound == FF_BOUND_DCT1 ? 0 : 0.5;
        return site < n;
    }
    if (site < 0 || site == n) return kind == &second && bound == FF_BOUND_ZERO;
    return bound == FF_BOUND_DCT1 && (site == 0 || site == n - 1) ? 0.5 : 1;
}

static taps taps_at(const grid *g, const factor *f, const int64_t site[3], bool of_weight) {
    taps t = {1, {0}, {1}};
    for (int d = 0; d < 3; d++) {
        const taps outer = t;
        const double *value = of_weight ? f->along[d]->weight_tap : f->along[d]->tap;
        t.count = 0;
        for (int k = 0; k < 3; k++) {
            if (value[k] == 0) continue;
            int64_t i =
                site[d] + k - 1; /* NOLINT(clang-analyzer-core.UndefinedBinaryOperatorResult) */
            const int sign = reflect(bound_of(g, d, f->channel), g->size[d], &i, of_weight);
            for (int o = 0; o < outer.count; o++, t.count++) {
                t.element[t.count] = outer.element[o] * g->size[d] + i;
                t.value[t.count] = outer.value[o] * value[k] * sign;
            }
        }
    }
    for (int i = 0; i < t.count; i++)
        t.element[i] = g->start + t.element[i] * g->channels + f->channel;
    return t;
}

static void add(const grid *g, estimate *sum, double datum, double coefficient) {
    add_term(sum, datum, coefficient, 8 * g->eps * fabs(coefficient)); /* rounding of the taps */
}

static void add_site(grid *g, const factor *a, const factor *b, const int64_t site[3],
                     double scale) {
    const taps left = taps_at(g, a, site, false), right = taps_at(g, b, site, false);
    const taps weight_taps = taps_at(g, a, site, true);
    double weight = 0;
    for (int k = 0; k < weight_taps.count; k++)
        weight += weight_taps.value[k] * (g->weight ? g->weight[weight_taps.element[k]] : 1);
    for (int i = 0; i < left.count; i++) {
        for (int j = 0; j < right.count; j++) {
            const int64_t row = left.element[i], column = right.element[j];
            const double entry = scale * left.value[i] * right.value[j];
            add(g, &g->sums.product[row], g->x[column], weight * entry);
            if (row - a->channel == column - b->channel)
                add(g, &g->sums.own_product[row], g->x[column], weight * entry);
            if (row == column) add(g, &g->sums.diagonal[row], 1, weight * entry);
            for (int k = 0; g->y && k < weight_taps.count; k++)
                add(g, &g->sums.density[weight_taps.element[k]], g->x[row] * g->y[column],
                    entry * weight_taps.value[k] / 2);
        }
    }
}

/* Adds penalty * (a u) (b u) / 2 to the energy, at every site. */
static void add_sites(grid *g, factor a, factor b, double penalty) {
    const shape sites = SHAPE(g->size[0] + 2, g->size[1] + 2, g->size[2] + 2);
    for (int64_t number = 0; penalty > 0 && number < volume(&sites); number++) {
        int64_t site[3];
        double fraction = 1;
        for (int d = 2; d >= 0 && fraction > 0; d--) {
            site[d] = index_along(&sites, d, number) - 1;
            fraction *= inside_fraction(a.along[d], bound_of(g, d, a.channel), g->size[d], site[d]);
        }
        if (fraction > 0) add_site(g, &a, &b, site, fraction * penalty);
    }
}

static factor factor_of(int channel, int d, const difference *kind, int e) {
    factor f = {channel, {&none, &none, &none}};
    f.along[d] = f.along[e] = kind;
    return f;
}

static void add_squares(grid *g, factor f, double penalty) {
    add_sites(g, f, f, penalty);
}

static void add_channel(grid *g, int c) {
    const ff_regulariser *reg = g->reg;
    const double *h = reg->voxel_size, elastic = reg->shears + reg->div;
    const double scale = reg->kind == FF_REG_FLOW ? h[c] * h[c] : 1;
    const ff_penalties p =
        reg->per_channel ? reg->per_channel[c]
                         : (ff_penalties){reg->absolute, reg->membrane + reg->shears, reg->bending};
    for (int64_t v = 0; v < g->size[0] * g->size[1] * g->size[2]; v++) {
        const int64_t i = g->start + v * g->channels + c;
        const double entry = scale * p.absolute * (g->weight ? g->weight[i] : 1);
        add(g, &g->sums.product[i], g->x[i], entry);
        add(g, &g->sums.own_product[i], g->x[i], entry);
        add(g, &g->sums.diagonal[i], 1, entry);
        if (g->y) add(g, &g->sums.density[i], g->x[i] * g->y[i], scale * p.absolute / 2);
    }
    for (int d = 0; d < reg->ndim; d++) {
        add_squares(g, factor_of(c, d, &first, d),
                    scale * p.membrane / pow(h[d], 2) + (d == c) * elastic);
        add_squares(g, factor_of(c, d, &second, d), scale * p.bending / pow(h[d], 4));
        for (int e = 0; e < d; e++)
            add_squares(g, factor_of(c, d, &first, e), 2 * scale * p.bending / pow(h[d] * h[e], 2));
        if (d != c && elastic > 0)
            add_sites(g, factor_of(c, c, &central, c), factor_of(d, d, &central, d), elastic);
    }
}

reg_reference refer_to_energy(const ff_regulariser *reg, shape field, const double *x,
                              const double *y, const double *weight, double eps) {
    grid g = {reg, {1, 1, 1}, field.size[field.rank - 1], 0, x, y, weight, eps, {0}};
    const int first_axis = field.rank - 1 - reg->ndim;
    for (int d = 0; d < reg->ndim; d++) g.size[d] = field.size[first_axis + d];
    const int64_t count = volume(&field);
    estimate *sums = scratch(4 * count, sizeof *sums);
    g.sums = (reg_reference){sums, sums + count, sums + 2 * count, sums + 3 * count};
    for (; g.start < count; g.start += product(&field, first_axis, field.rank))
        for (int c = 0; c < g.channels; c++) add_channel(&g, c);
    return g.sums;
}
