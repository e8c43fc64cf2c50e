#include "fields.h"

static ff_status describe(ff_field_argument *argument, const ff_field *field, const char *name,
                          int usage) {
    argument->field = *field;
    argument->tensor = ff_tensor_make(field->data, ff_dtype(kDLFloat, field->bits), field->ndim + 2,
                                      argument->field.shape);
    argument->tensor.strides = argument->field.strides;
    argument->tensor.device = field->device;
    return ff_array_from(&argument->array, &argument->tensor, name, usage);
}

ff_status ff_field_resize_prepare(ff_field_resize *resize, const ff_call *call, const ff_field *out,
                                  const ff_field *in, const ff_resizing *resizing,
                                  bool transposes) {
    FF_TRY(describe(&resize->out, out, "out", FF_OUTPUT));
    FF_TRY(describe(&resize->in, in, "field", FF_INPUT));
    resize->resizing = *resizing;
    resize->step =
        (ff_resize_step){&resize->out.array, &resize->in.array, &resize->resizing, transposes};
    return ff_resize_prepare(&resize->plan, call, &resize->step);
}

ff_status ff_field_resize_run(ff_field_resize *resize, const ff_call *call, const ff_field *out,
                              const ff_field *in) {
    resize->out.array.data = out->data;
    resize->in.array.data = in->data;
    return ff_resize_run(&resize->plan, call);
}

void ff_field_resize_release(ff_field_resize *resize) {
    ff_resize_plan_release(&resize->plan);
}
