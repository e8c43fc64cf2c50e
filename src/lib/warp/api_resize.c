/* warp: ff_resize_image, which applies the rules of image.h around a resize. */
#include <fastfields/api/warp.h>

#include "image.h"
#include "lib/core/options.h"
#include "lib/resize/plan.h"

enum { OUT, IMAGE, ARRAYS };

typedef struct {
    ff_image image;
    ff_field out, values, mask; /* the last two are resized, if the image has a mask */
} request;

static void allocate(request *r, ff_arena *arena) {
    ff_image_allocate(&r->image, arena);
    if (!r->image.has_mask) return;
    r->values = ff_view_like(arena, r->out, r->image.values.bits);
    r->mask = ff_view_like(arena, r->out, r->image.values.bits);
}

static ff_status resize(request *r, const ff_call *call, ff_resizing resizing) {
    const ff_image *image = &r->image;
    ff_arena arena = {0};
    allocate(r, &arena);
    if (arena.used > 0) FF_TRY(ff_arena_reserve(&arena, call));
    allocate(r, &arena);
    FF_TRY(ff_image_prepare(&r->image, call));
    FF_TRY(ff_resize(call->ctx, FF_TENSOR(image->has_mask ? &r->values : &r->out),
                     FF_TENSOR(&image->values), &resizing));
    if (!image->has_mask) return FF_OK;
    ff_image_mask_spline(image, resizing.order, resizing.bound);
    FF_TRY(ff_resize(call->ctx, FF_TENSOR(&r->mask), FF_TENSOR(&image->mask), &resizing));
    return ff_image_restore(image, call, &r->out, &r->values, &r->mask);
}

ff_status ff_resize_image(ff_context *ctx, const DLTensor *out, const DLTensor *image,
                          const ff_resizing *resizing) {
    ff_array array[ARRAYS];
    ff_resizing options;
    DLDevice device;
    FF_TRY(ff_array_from(&array[OUT], out, "out", FF_OUTPUT | FF_ANY_TYPE));
    FF_TRY(ff_array_from(&array[IMAGE], image, "image", FF_INPUT | FF_ANY_TYPE));
    FF_TRY(FF_COPY_OPTIONS(&options, resizing, shift));
    FF_TRY(ff_check_placement(array, ARRAYS, &device));
    const ff_resize_step step = {&array[OUT], &array[IMAGE], &options, false};
    FF_TRY(ff_resize_check(&step));
    FF_TRY(ff_check_volumes(&array[IMAGE], options.ndim));
    request r = {.image.source = ff_field_of(&array[IMAGE], options.ndim),
                 .out = ff_field_of(&array[OUT], options.ndim)};
    FF_TRY(ff_check_same_volumes(&array[OUT], &r.image.source));
    options.size = sizeof options;

    bool blends = false;
    for (int d = 0; d < options.ndim; d++) {
        const bool antialiases = ff_resize_axis_of(&step, d).antialias;
        r.image.prefilter_order[d] = antialiases ? 0 : options.order[d];
        r.image.bound[d] = options.bound[d];
        blends |= antialiases || options.order[d] > 0;
    }
    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, device));
    FF_TRY(ff_call_will_wait(&call, "ff_resize_image"));
    FF_TRY(ff_image_inspect(&r.image, &call, blends));
    return resize(&r, &call, options);
}
