#include "subject.h"

void expect_all_untouched(const subject *s) {
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        if (s->array[i]) expect_untouched(s->array[i]);
}

enum { INPUT_FLAWS = 16, OUTPUT_FLAWS = 18 };

/* Returns the status that the flaw should cause. */
static ff_status invalidate(DLTensor *t, int flaw) {
    int64_t *size = &t->shape[t->ndim - 1], *stride = &t->strides[t->ndim - 1];
    switch (flaw) {
    case 0: t->data = NULL; return FF_ERROR_ARGUMENT;
    case 1: t->shape = NULL; return FF_ERROR_ARGUMENT;
    case 2: t->byte_offset += 2; return FF_ERROR_ARGUMENT;
    case 3: t->ndim = -1; return FF_ERROR_SHAPE;
    case 4: t->ndim = 65; return FF_ERROR_SHAPE;
    case 5: *size = -1; return FF_ERROR_SHAPE;
    case 6: *size = FF_MAX_ELEMENTS; return FF_ERROR_SHAPE;
    case 7: *size = INT64_MAX; return FF_ERROR_SHAPE;
    case 8: *stride = FF_MAX_ELEMENTS; return FF_ERROR_SHAPE;
    case 9: *stride = INT64_MIN; return FF_ERROR_SHAPE;
    case 10: t->dtype.lanes = 2; return FF_ERROR_DTYPE;
    case 11: t->dtype.bits = 24; return FF_ERROR_DTYPE;
    case 12: t->dtype.code = kDLComplex; return FF_ERROR_DTYPE;
    case 13: t->dtype.code = 200; return FF_ERROR_DTYPE;
    case 14: t->device.device_type = kDLOpenCL; return FF_ERROR_DEVICE;
    case 15: t->device = (DLDevice){kDLCUDA, 1}; return FF_ERROR_DEVICE;
    case 16: stride[0] = 0; return FF_ERROR_OVERLAP;
    default: stride[0] = -stride[-1]; return FF_ERROR_OVERLAP;
    }
}

void expect_malformed_tensors_are_refused(const subject *s) {
    for (int i = 0; i < MAX_ARGUMENTS; i++) {
        array *a = s->array[i];
        for (int flaw = 0; a && flaw < (i < s->first_output ? INPUT_FLAWS : OUTPUT_FLAWS); flaw++) {
            note("%s with flaw %d", s->name[i], flaw);
            const DLTensor valid = a->tensor;
            int64_t sizes[MAX_RANK], strides[MAX_RANK];
            a->tensor.shape = memcpy(sizes, valid.shape, valid.ndim * sizeof *sizes);
            a->tensor.strides = memcpy(strides, valid.strides, valid.ndim * sizeof *strides);
            const ff_status status = invalidate(&a->tensor, flaw);
            EXPECT_REFUSAL(*s, status, s->name[i]);
            a->tensor = valid;
        }
    }
}

void expect_overlaps_are_refused(const subject *s) {
    for (int i = s->first_output; i < MAX_ARGUMENTS; i++) {
        for (int other = 0; s->array[i] && other < i; other++) {
            if (!s->array[other]) continue;
            note("%s on %s", s->name[i], s->name[other]);
            DLTensor *output = &s->array[i]->tensor, valid = *output;
            output->data = s->array[other]->tensor.data;
            output->byte_offset = s->array[other]->tensor.byte_offset + sizeof(double);
            EXPECT_REFUSAL(*s, FF_ERROR_OVERLAP, s->name[i]);
            *output = valid;
        }
    }
}
