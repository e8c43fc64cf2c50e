#include "fsl_frames.h"

#include "fsl.h"
#include "report.h"

static _Noreturn void ask_for_images(const struct transform *transform, const char *reason) {
    const char *path = transform->name.path;
    fail(path,
         "is in FSL's coordinates, which depend on both of its images; %s give it as "
         "fsl:%s,SOURCE,REFERENCE",
         reason, path);
}

/* A FNIRT field is on its reference's grid. */
static const struct grid *own_reference(const struct transform *transform) {
    return transform_is_field(transform) ? &transform->field.reader.header.grid : NULL;
}

static matrix output_frame(const struct transform *transforms, int i,
                           const struct chain_request *request) {
    if (i > 0) {
        const struct grid *named = transform_input_image(&transforms[i - 1]);
        return named ? fsl_to_world(named) : matrix_identity();
    }
    const struct grid *own = transforms[i].inverse ? NULL : own_reference(&transforms[i]);
    if (!own && !request->like) ask_for_images(&transforms[i], "add --like, or");
    return fsl_to_world(own ? own : request->like);
}

static matrix input_frame(const struct transform *transforms, int i,
                          const struct chain_request *request) {
    if (i < request->count - 1) {
        const struct grid *named = transform_output_image(&transforms[i + 1]);
        return named ? fsl_to_world(named) : matrix_identity();
    }
    const struct grid *own = own_reference(&transforms[i]);
    return fsl_to_world(own && (transforms[i].inverse || !request->in) ? own : request->in);
}

/* The field may be finer or coarser than the named reference, but has the same FSL coordinates. */
static void check_named_reference(const struct transform *transform) {
    const struct grid *own = own_reference(transform);
    if (!own) return;
    struct grid placed = *own;
    placed.to_world = matrix_product(fsl_to_world(&transform->reference), fsl_from_voxels(own));
    if (!grids_match(&placed, own))
        report_warning(transform->name.path,
                       "is not on the grid of its reference, %s; the order is "
                       "fsl:FILE,SOURCE,REFERENCE",
                       transform->name.reference);
}

struct fsl_frames fsl_frames_find(const struct transform *transforms, int i,
                                  const struct chain_request *request) {
    const struct transform *transform = &transforms[i];
    if (transform->name.source) {
        check_named_reference(transform);
        return (struct fsl_frames){fsl_to_world(&transform->source),
                                   fsl_to_world(&transform->reference)};
    }
    if (!request->in && !(request->in_is_optional && transform_is_field(transform)))
        ask_for_images(transform, "here,");
    for (int other = 0; other < request->count; other++)
        if (transforms[other].name.kind != KIND_FSL)
            ask_for_images(transform, "in a chain with other kinds,");
    const matrix output = output_frame(transforms, i, request),
                 input = input_frame(transforms, i, request);
    return transform->inverse ? (struct fsl_frames){output, input}
                              : (struct fsl_frames){input, output};
}
