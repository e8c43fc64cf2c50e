/* resize with no vectors, tables or scratch: the plain twin of resize_tmpl.c. A part is one element
 * of the output. */
#include "kernels/resize/matrix.h"
#include "leaf.h"

enum { CACHED_TOTALS = 32 };

typedef struct {
    const ff_resize_job *job;
    ff_index at[FF_MAX_DIM]; /* in the output */
    ff_tap_span span[FF_MAX_DIM];
    struct {
        ff_index after; /* the sample's index plus 1 */
        double value;
    } total[FF_MAX_DIM][CACHED_TOTALS];
} walk;

/* The first term is taken as it is, which keeps the sign of a zero. */
typedef struct {
    double value;
    bool has_terms;
} sum;

static ff_real gather(walk *w, int d, ff_index offset);

static double total_of(walk *w, int d, ff_index j, const ff_resize_window *window) {
    const ff_resize_axis *axis = &w->job->axis[d];
    const int slot = (int)(j % CACHED_TOTALS);
    if (w->total[d][slot].after != j + 1)
        w->total[d][slot].value = ff_resize_total(axis, axis->order, window);
    w->total[d][slot].after = j + 1;
    return w->total[d][slot].value;
}

// NOLINTBEGIN(misc-no-recursion): one level for each axis
static void add(sum *s, walk *w, int d, ff_index offset, ff_index index, double weight) {
    if (weight == 0) return;
    const double term =
        weight * gather(w, d + 1, offset + index * (ff_index)w->job->axis[d].in_stride);
    *s = (sum){s->has_terms ? s->value + term : term, true};
}

static void add_row(sum *s, walk *w, int d, ff_index offset) {
    const ff_resize_axis *axis = &w->job->axis[d];
    const ff_resize_window window = ff_resize_window_of(axis, axis->order, axis->bound, w->at[d]);
    const double total = axis->antialias ? total_of(w, d, w->at[d], &window) : 1;
    ff_real plain[FF_MAX_TAPS] = {0};
    if (!axis->antialias) ff_resize_weights(axis->order, &window, plain);
    for (ff_index k = window.first; k <= window.last; k++) {
        const ff_folded tap = ff_fold(axis->bound, k, (ff_index)axis->n);
        const double weight = axis->antialias
                                  ? ff_resize_weight(axis, axis->order, &window, k) / total
                                  : plain[k - window.first];
        add(s, w, d, offset, tap.index, tap.sign * weight);
    }
}

static void add_image(sum *s, walk *w, int d, ff_index offset, const ff_resize_image *image) {
    const ff_resize_axis *axis = &w->job->axis[d];
    const int order = axis->order, bound = axis->bound;
    for (ff_index j = ff_resize_first_reaching(axis, order, bound, image->first); j < axis->m;
         j++) {
        const ff_resize_window window = ff_resize_window_of(axis, order, bound, j);
        if (window.first > image->last) break;
        double weight = 0;
        for (ff_index k = (ff_index)ff_max(window.first, image->first);
             k <= ff_min(window.last, image->last); k++)
            weight += ff_resize_weight(axis, order, &window, k);
        add(s, w, d, offset, j, image->sign * weight / total_of(w, d, j, &window));
    }
}

/* The result of axes d and later, from this offset of the input. */
static ff_real gather(walk *w, int d, ff_index offset) {
    const ff_resize_job *job = w->job;
    if (d == FF_MAX_DIM)
        return FF_REAL_BITS == 64 ? ((const ff_real *)job->in)[offset]
                                  : ff_load_element(job->in_type, job->in, offset);
    const ff_resize_axis *axis = &job->axis[d];
    sum s = {0, false};
    if (!job->transposes) add_row(&s, w, d, offset);
    for (ff_index number = 0; number < w->span[d].images; number++) {
        const ff_resize_image image =
            ff_resize_image_of(axis, axis->bound, &w->span[d], w->at[d], number);
        if (image.sign != 0) add_image(&s, w, d, offset, &image);
    }
    return (ff_real)s.value;
}
// NOLINTEND(misc-no-recursion)

static void copy_element(const walk *w, ff_index from, ff_index to) {
    const ff_resize_job *job = w->job;
    const int bytes = ff_type_bytes(job->in_type);
    bool is_stored = true;
    for (int d = FF_MAX_DIM - job->ndim; d < FF_MAX_DIM; d++) {
        const ff_resize_axis *axis = &job->axis[d];
        const ff_index k = ff_resize_window_of(axis, 0, axis->bound, w->at[d]).first;
        const ff_folded tap = ff_fold(axis->bound, k, (ff_index)axis->n);
        from += tap.index * (ff_index)axis->in_stride;
        is_stored &= tap.sign != 0;
    }
    ff_store_bits(job->out, bytes, to, is_stored ? ff_load_bits(job->in, bytes, from) : 0);
}

static void compute_element(walk *w, ff_index from, ff_index to) {
    const ff_resize_job *job = w->job;
    const ff_real value = gather(w, FF_MAX_DIM - job->ndim, from);
    if (ff_is_compact(job->out_type)) {
        ff_store_element(job->out_type, job->out, to, (float)value);
        return;
    }
    ff_real *out = (ff_real *)job->out + to;
    *out = job->mode == FF_MODE_SET   ? value
           : job->mode == FF_MODE_ADD ? *out + value
                                      : *out - value;
}

static void resize_elements(const ff_resize_job *job, const ff_cpu_resize_plan *plan, void *scratch,
                            int64_t begin, int64_t end) {
    (void)plan;
    (void)scratch;
    walk w = {.job = job};
    for (int d = 0; job->transposes && d < FF_MAX_DIM; d++)
        w.span[d] = ff_resize_span(&job->axis[d], job->axis[d].order, job->axis[d].bound);
    for (int64_t element = begin; element < end; element++) {
        ff_index rest = (ff_index)element, from = 0, to = 0;
        for (int d = FF_MAX_DIM - 1; d >= FF_MAX_DIM - job->ndim; d--) {
            w.at[d] = rest % (ff_index)ff_resize_out_size(job, d);
            rest /= (ff_index)ff_resize_out_size(job, d);
            to += w.at[d] * (ff_index)job->axis[d].out_stride;
        }
        for (int a = 1; a >= 0; a--) {
            if (job->loop[a].size == 1) continue;
            const ff_index i = rest % (ff_index)job->loop[a].size;
            rest /= (ff_index)job->loop[a].size;
            from += i * (ff_index)job->loop[a].in_stride;
            to += i * (ff_index)job->loop[a].out_stride;
        }
        if (job->copies) {
            copy_element(&w, from, to);
        } else {
            compute_element(&w, from, to);
        }
    }
}

#define SLOT(ndim, order, bound) resize_elements,
static ff_resize_leaf *const leaves[] = {FF_RESIZE_LEAVES(SLOT)};
const ff_resize_table FF_VARIANT(ff_resize, scalar) = {leaves};
