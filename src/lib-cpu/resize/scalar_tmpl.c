/* resize: the scalar reference, which uses no SIMD, tap tables or scratch. It also runs the jobs
 * whose tables would be too large. A unit of work is one element of the output. */
#include "kernels/common/operand.h"
#include "kernels/resize/matrix.h"
#include "plan.h"

enum { CACHED_TOTALS = 32 };

typedef struct ff_resize_cursor {
    const ff_resize_job *job;
    ff_index at[FF_MAX_DIM]; /* in the output */
    ff_tap_span span[FF_MAX_DIM];
    struct {
        ff_index after; /* the sample's index plus 1 */
        double value;
    } total[FF_MAX_DIM][CACHED_TOTALS];
} cursor;

/* The first term is taken as it is, which keeps the sign of a zero. */
typedef struct {
    double value;
    bool has_terms;
} sum;

/* ff_resize_total of an antialiased axis, through a direct-mapped cache. */
FF_RARE double total_of(cursor *c, int d, ff_index j, const ff_resize_window *window) {
    const ff_resize_axis *axis = &c->job->axis[d];
    const int slot = (int)(j % CACHED_TOTALS);
    if (c->total[d][slot].after != j + 1)
        c->total[d][slot].value = ff_resize_total(axis, axis->order, window);
    c->total[d][slot].after = j + 1;
    return c->total[d][slot].value;
}

/* The constants of a gather stage, and the stage itself, which it calls for the next axis. */
typedef struct {
    ff_leaf leaf;
    ff_resize_gather *self;
} stage;

FF_INLINE ff_real load(const ff_resize_job *job, ff_index offset) {
    return FF_REAL_BITS == 64 ? ((const ff_real *)job->in)[offset]
                              : ff_load_element(job->in_type, job->in, offset);
}

FF_INLINE void add_term(stage g, sum *s, cursor *c, int d, ff_index offset, ff_index index,
                        double weight) {
    if (weight == 0) return;
    offset += index * (ff_index)c->job->axis[d].in_stride;
    const double term =
        weight * (d + 1 < FF_MAX_DIM ? g.self(c, d + 1, offset) : load(c->job, offset));
    *s = (sum){s->has_terms ? s->value + term : term, true};
}

/* For resize: the taps of one sample. */
FF_INLINE void add_taps(stage g, sum *s, cursor *c, int d, ff_index offset) {
    const ff_resize_axis *axis = &c->job->axis[d];
    const int order = ff_leaf_order(g.leaf, axis->order),
              bound = ff_leaf_bound(g.leaf, axis->bound);
    const ff_resize_window window = ff_resize_window_of(axis, order, bound, c->at[d]);
    const double total = axis->antialias ? total_of(c, d, c->at[d], &window) : 1;
    ff_real weights[FF_MAX_TAPS] = {0};
    if (!axis->antialias) ff_resize_weights(order, &window, weights);
    for (ff_index k = window.first; k <= window.last; k++) {
        const ff_folded tap = ff_fold(bound, k, (ff_index)axis->n);
        const double weight = axis->antialias ? ff_resize_weight(axis, order, &window, k) / total
                                              : weights[k - window.first];
        add_term(g, s, c, d, offset, tap.index, tap.sign * weight);
    }
}

/* For restrict: the samples that have a tap in one image of the output index. */
FF_INLINE void add_image(stage g, sum *s, cursor *c, int d, ff_index offset, ff_index number) {
    const ff_resize_axis *axis = &c->job->axis[d];
    const int order = ff_leaf_order(g.leaf, axis->order),
              bound = ff_leaf_bound(g.leaf, axis->bound);
    const ff_tap_image image = ff_tap_image_of(axis, bound, &c->span[d], c->at[d], number);
    if (image.sign == 0) return;
    for (ff_index j = ff_resize_first_reaching(axis, order, bound, image.first); j < axis->m; j++) {
        const ff_resize_window window = ff_resize_window_of(axis, order, bound, j);
        if (window.first > image.last) break;
        double weight = 0;
        for (ff_index k = (ff_index)ff_max(window.first, image.first);
             k <= ff_min(window.last, image.last); k++)
            weight += ff_resize_weight(axis, order, &window, k);
        if (axis->antialias) weight /= total_of(c, d, j, &window);
        add_term(g, s, c, d, offset, j, image.sign * weight);
    }
}

FF_INLINE ff_real gather(stage g, cursor *c, int d, ff_index offset) {
    sum s = {0, false};
    if (!c->job->transposes) add_taps(g, &s, c, d, offset);
    for (ff_index number = 0; number < c->span[d].images; number++)
        add_image(g, &s, c, d, offset, number);
    return (ff_real)s.value;
}

static void copy_element(const cursor *c, ff_index from, ff_index to) {
    const ff_resize_job *job = c->job;
    const int bytes = ff_type_bytes(job->in_type);
    bool is_stored = true;
    for (int d = FF_MAX_DIM - job->ndim; d < FF_MAX_DIM; d++) {
        const ff_resize_axis *axis = &job->axis[d];
        const ff_index k = ff_resize_window_of(axis, 0, axis->bound, c->at[d]).first;
        const ff_folded tap = ff_fold(axis->bound, k, (ff_index)axis->n);
        from += tap.index * (ff_index)axis->in_stride;
        is_stored &= tap.sign != 0;
    }
    ff_store_bits(job->out, bytes, to, is_stored ? ff_load_bits(job->in, bytes, from) : 0);
}

static void store(const ff_resize_job *job, ff_index to, ff_real value) {
    if (ff_is_compact(job->out_type)) {
        ff_store_element(job->out_type, job->out, to, (float)value);
        return;
    }
    ff_put(job->mode, (ff_real *)job->out + to, value);
}

static void find_spans(cursor *c) {
    const ff_resize_axis *axis = c->job->axis;
    for (int d = 0; d < FF_MAX_DIM; d++)
        c->span[d] = ff_resize_span(&axis[d], axis[d].order, axis[d].bound);
}

FF_INLINE void resize_elements(int ndim, const ff_resize_job *job, const ff_cpu_resize_plan *plan,
                               int64_t begin, int64_t end) {
    cursor c = {.job = job};
    if (job->transposes) find_spans(&c);
    for (int64_t element = begin; element < end; element++) {
        ff_index rest = (ff_index)element, from = 0, to = 0;
        FF_UNROLL
        for (int d = FF_MAX_DIM - 1; d >= FF_MAX_DIM - ndim; d--) {
            c.at[d] = rest % (ff_index)ff_resize_out_size(job, d);
            rest /= (ff_index)ff_resize_out_size(job, d);
            to += c.at[d] * (ff_index)job->axis[d].out_stride;
        }
        for (int a = 1; a >= 0; a--) {
            if (job->loop[a].size == 1) continue;
            const ff_index i = rest % (ff_index)job->loop[a].size;
            rest /= (ff_index)job->loop[a].size;
            from += i * (ff_index)job->loop[a].in_stride;
            to += i * (ff_index)job->loop[a].out_stride;
        }
        if (job->copies) {
            copy_element(&c, from, to);
        } else {
            store(job, to, (ff_real)plan->leaf->gather(&c, FF_MAX_DIM - ndim, from));
        }
    }
}

#define GATHER_STAGE(unused, order, bound)                                     \
    static double gather_##order##_##bound(cursor *c, int d, int64_t offset) { \
        const stage g = {FF_LEAF(0, order, bound), gather_##order##_##bound};  \
        return gather(g, c, d, (ff_index)offset);                              \
    }
#define RESAMPLE_STAGE(unused, ndim)                                                         \
    static void resample_##ndim##d(const ff_resize_job *job, const ff_cpu_resize_plan *plan, \
                                   void *scratch, int64_t begin, int64_t end) {              \
        (void)scratch;                                                                       \
        resize_elements(ndim, job, plan, begin, end);                                        \
    }
#define SLOT(ndim, order, bound) \
    {.resample = resample_##ndim##d, .gather = gather_##order##_##bound},

FF_EACH_ORDER(FF_EACH_BOUND, GATHER_STAGE, ~)
FF_EACH_NDIM(RESAMPLE_STAGE, ~)
static const ff_resize_leaf leaves[] = {FF_RESIZE_LEAVES(SLOT)};
const ff_resize_table FF_VARIANT(ff_resize, scalar) = {leaves};
