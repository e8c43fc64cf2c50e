#include "warp_volumes.h"

#include "chain_options.h"
#include "displacement.h"
#include "report.h"
#include "vectors.h"

struct job {
    const struct reslice *reslice;
    struct chain *chain;
    struct warp_plan plan;
    int64_t components; /* 1 unless vectors are turned */
    /* The first `composed_steps` of the chain, evaluated once for a series. */
    struct array composed;
    int composed_steps;
    ff_warper *warper; /* for slabs */
    ff_chain_report report;
    bool is_out_all_fill, is_in_all_fill; /* so far */
};

static void job_free(struct job *job) {
    ff_warper_destroy(job->warper);
    array_free(&job->composed);
}

static void add_report(struct job *job, const ff_chain_report *report) {
    job->report.residual = fmax(job->report.residual, report->residual);
    job->report.unconverged += report->unconverged;
}

/* With several channels at each time, a list may have an affine for each time. */
static void check_list(const struct job *job) {
    const struct reader *in = &job->reslice->in;
    const int64_t listed = job->chain->volumes, volumes = in->header.volumes / job->components;
    if (listed && listed != volumes && (job->components > 1 || listed != in->header.raw.dim[4]))
        fail(job->chain->list_path,
             "lists %" PRId64 " affines, one for each volume, but %s has %" PRId64 " volume%s",
             listed, in->path, volumes, volumes == 1 ? "" : "s");
}

/* The steps that a series would evaluate again for each call: up to the last field before any list.
 * A field of positions ends them too, since a composed field cannot say where it is undefined. */
static ff_chain shared_steps(const struct chain *chain, ff_chain steps) {
    steps.count = 0;
    for (int i = 0; i < chain->count; i++) {
        if (chain->transforms[i].affines.count > 1 || steps.steps[i].holds_positions) break;
        if (steps.steps[i].field) steps.count = i + 1;
    }
    return steps;
}

/* Composing would change the affine that antialiasing follows, and the Jacobians that turn vectors.
 * It gains nothing for one field on the output's grid. */
static bool is_worth_composing(const struct job *job, const ff_chain *shared) {
    if (shared->count == 0 || job->plan.warping.antialias || job->components > 1) return false;
    const struct transform *first = job->chain->transforms;
    return shared->count > 1 || first->inverse ||
           !grids_match(&first->field.reader.header.grid, &job->plan.out);
}

/* What the first part settles for all. */
static void prepare(struct job *job, struct part *first, const ff_chain *shared) {
    const struct backend *backend = &job->reslice->backend;
    struct warp_plan *plan = &job->plan;
    if (plan->fills_with_background)
        require(ff_background(backend->ctx, &plan->warping.fill, TENSOR(&first->in), plan->ndim));
    const bool is_one_call =
        !job->chain->volumes && first->in.shape[plan->ndim] == job->reslice->in.header.volumes;
    if (is_one_call || !is_worth_composing(job, shared)) return;
    job->composed = displacement_of(backend, shared, &plan->sampled, matrix_identity(),
                                    voxel_type_real(true), &job->report);
    job->composed_steps = shared->count;
}

/* Some volumes of a part, as the library takes a series. The components of vectors are planes of
 * the part. The tensor is valid while `view` is. */
static DLTensor view_series(struct array *view, const struct array *part, int64_t components,
                            int64_t first, int64_t count) {
    *view = array_channels(part, first, count);
    const DLTensor series = array_series(view);
    if (components > 1) {
        series.shape[series.ndim - 1] = components;
        series.strides[series.ndim - 1] = part->count / components;
    }
    return series;
}

/* The composed field, if there is one, takes the place of the last step that it covers. */
static ff_chain steps_for(const struct job *job, int64_t volume, const DLTensor *composed) {
    const int listed = job->chain->volumes, skipped = job->composed_steps - 1;
    ff_chain steps = chain_steps(job->chain, listed ? volume % listed : 0);
    steps.ndim = job->plan.ndim;
    if (!composed) return steps;
    job->chain->steps[skipped] =
        ff_transform_displacements(composed, job->plan.warping.out_to_world);
    return ff_chain_make(steps.ndim, steps.steps + skipped, steps.count - skipped);
}

static void warp_batch(struct job *job, const struct part *part) {
    const int64_t volumes = part->in.shape[job->plan.ndim] / job->components;
    const int64_t together = job->chain->volumes ? 1 : volumes;
    const DLTensor *composed = job->composed_steps ? TENSOR(&job->composed) : NULL;
    for (int64_t first = 0; first < volumes; first += together) {
        struct array in_view, out_view;
        const DLTensor in = view_series(&in_view, &part->in, job->components, first, together);
        const DLTensor out = view_series(&out_view, &part->out, job->components, first, together);
        const ff_chain steps = steps_for(job, part->volume + first, composed);
        ff_chain_report report;
        require(ff_warp(job->reslice->backend.ctx, &out, &in, &steps, &job->plan.warping, &report));
        add_report(job, &report);
    }
}

static void warp_slab(struct job *job, struct part *part) {
    if (part->slice == 0) {
        const ff_chain steps = steps_for(job, 0, NULL);
        require(ff_warper_create(job->reslice->backend.ctx, &job->warper, TENSOR(&part->in), &steps,
                                 &job->plan.warping));
    }
    int64_t first[FF_MAX_DIM] = {0};
    first[job->plan.ndim - 1] = part->slice;
    ff_chain_report report;
    require(ff_warper_run(job->warper, TENSOR(&part->out), first, &report));
    add_report(job, &report);
}

/* It stops at the first voxel that differs. */
static bool is_all(const struct array *array, double value) {
    const double first = array_get(array, 0);
    const size_t bytes = (size_t)(array->count - 1) * (size_t)array->format.type->bytes;
    return (isnan(value) ? isnan(first) : (float)first == (float)value) &&
           memcmp(array->host, array_at(array, 1), bytes) == 0;
}

static void note_if_all_fill(struct job *job, const struct part *part) {
    const double fill = job->plan.warping.fill;
    job->is_out_all_fill = job->is_out_all_fill && is_all(&part->out, fill);
    if (job->is_out_all_fill && part->slice == 0)
        job->is_in_all_fill = job->is_in_all_fill && is_all(&part->in, fill);
}

void warp_volumes(struct reslice *reslice, struct chain *chain, const struct warp_plan *plan) {
    const bool turns = plan->warping.content >= FF_CONTENT_VECTORS;
    SCOPED(job_free)
    struct job job = {reslice, chain, *plan, .is_out_all_fill = true, .is_in_all_fill = true};
    job.components = turns ? component_count(&reslice->in.header) : 1;
    check_list(&job);
    reslice_start(reslice, &plan->out, plan->ndim, turns ? PARTS_VECTORS : PARTS_SLABS);
    const ff_chain shared = shared_steps(chain, read_chain(chain, &reslice->backend));
    for (struct part part; reslice_next(reslice, &part);) {
        if (part.volume == 0 && part.slice == 0) prepare(&job, &part, &shared);
        if (part.is_slab)
            warp_slab(&job, &part);
        else
            warp_batch(&job, &part);
        reslice_write(reslice, &part);
        note_if_all_fill(&job, &part);
    }
    warn_if_unconverged(&job.report);
    if (job.is_out_all_fill && !job.is_in_all_fill)
        report_warning(reslice->in.path,
                       "gives an output that is all %g; it may lie wholly outside",
                       job.plan.warping.fill);
}
