/* Fuzzes the library's arguments: they start out valid, and the fuzzer's bytes mutate them.
 *
 * Each tensor has exactly the memory that it describes. The checks are that an input never changes,
 * and that a refused call gives a message and writes nothing. */
#include "arguments.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CALLS = 64, MAX_TENSORS = 12, MAX_AXES = 8, MAX_SPAN = 1 << 14 };

static const uint8_t *next, *end;

int choose(int count) {
    return next < end ? *next++ % count : 0;
}

bool is_mutated(void) {
    return choose(256) >= 248;
}

#define ANY_OF(list) (list)[choose(sizeof(list) / sizeof *(list))]

static double extreme_real(void) {
    static const double extreme[] = {0,      -0.0,   NAN,    INFINITY, -INFINITY, 1e300,
                                     -1e300, 3e38,   1e-300, 1e-44,    0x1p31,    -0x1p31,
                                     0x1p22, 0x1p53, 0x1p63, -1};
    return ANY_OF(extreme);
}

double real(double valid) {
    return is_mutated() ? extreme_real() : valid;
}

double positive(void) {
    return real((1 + choose(16)) / 4.0);
}

int32_t option(int count) {
    static const int32_t extreme[] = {-1, 8, 9, 1 << 30, INT32_MIN};
    return is_mutated() ? ANY_OF(extreme) : choose(count);
}

struct call call;

static struct tensor {
    DLTensor tensor;
    int64_t shape[MAX_AXES], strides[MAX_AXES];
    char *memory, *copy;
    size_t bytes;
    bool is_output;
} tensors[MAX_TENSORS];
static int tensor_count;

static void fill(struct tensor *t) {
    const DLDataType type = t->tensor.dtype;
    const int step = choose(32), period = 1 + choose(64);
    const double extreme = real(0.5);
    for (size_t i = 0; i < t->bytes / (type.bits / 8); i++) {
        const double value = i % period == 0 ? extreme : (double)(i * step % 23) / 4 - 1;
        if (type.code == kDLFloat && type.bits == 64)
            ((double *)t->memory)[i] = value;
        else if (type.code == kDLFloat && type.bits == 32)
            ((float *)t->memory)[i] = (float)value;
        else
            t->memory[i * (type.bits / 8)] = (char)(i * step % 3);
    }
}

/* Invalid descriptions, which need no memory behind them. */
static void make_invalid(struct tensor *t) {
    static const int64_t huge[] = {-1, INT64_MIN, INT64_MAX, FF_MAX_ELEMENTS + 1};
    const int axis = choose(MAX_AXES);
    switch (choose(6)) {
    case 0: t->shape[axis] = ANY_OF(huge); break;
    case 1: t->strides[axis] = choose(2) ? INT64_MIN : INT64_MAX; break;
    case 2: t->tensor.data = NULL; break;
    case 3: t->tensor.dtype.lanes = (uint16_t)(2 * choose(2)); break;
    case 4: t->tensor.ndim = choose(2) ? -1 : 65; break;
    default: t->tensor.device.device_type = (DLDeviceType)choose(16);
    }
}

const DLTensor *tensor(const char *pattern) {
    if (strchr(pattern, '?') ? choose(2) : is_mutated()) return NULL;
    const bool is_new = tensor_count == 0 || !is_mutated();
    struct tensor *t = &tensors[is_new ? tensor_count++ : choose(tensor_count)];
    t->is_output |= strchr(pattern, '!') != NULL;
    if (!is_new) return &t->tensor;
    int rank = 0;
    for (const char *c = pattern + strspn(pattern, "!?#"); *c; c++) {
        const int64_t d = call.ndim, n = call.channels;
        const int64_t sizes[] = {call.batch,
                                 n,
                                 d,
                                 d + 1,
                                 d * (d + 1) / 2,
                                 n * (n + 1) / 2,
                                 1,
                                 2,
                                 3,
                                 5,
                                 FF_MI_TABLE_SIZE(FF_MIN_BINS)};
        static const char letters[] = "bcdehm1235t";
        for (int a = 0; (*c == 's' || *c == 'p') && a < d; a++)
            t->shape[rank++] = call.size[*c == 'p'][a];
        if (strchr(letters, *c)) t->shape[rank++] = sizes[strchr(letters, *c) - letters];
    }
    if (is_mutated()) rank = choose(MAX_AXES + 1);
    if (is_mutated()) t->shape[choose(MAX_AXES)] = choose(6);
    DLDataType type = strchr(pattern, '#') ? ff_dtype(kDLInt, 32) : ff_dtype(kDLFloat, call.bits);
    if (is_mutated()) type = ff_dtype((DLDataTypeCode)choose(6), 8 << choose(4));

    int64_t span = 1, first = 0;
    for (int i = 0, rotation = choose(MAX_AXES); i < rank; i++) {
        const int a = rank - 1 - (i + rotation) % rank;
        if (span * t->shape[a] > MAX_SPAN) t->shape[a] = 1;
        t->strides[a] = is_mutated() ? (choose(5) - 2) * span + choose(2) : span;
        const int64_t extent = t->shape[a] ? (t->shape[a] - 1) * t->strides[a] : 0;
        span += llabs(extent);
        first -= extent < 0 ? extent : 0;
    }
    t->bytes = (size_t)span * (type.bits / 8);
    t->memory = calloc(t->bytes, 1);
    t->tensor = (DLTensor){t->memory,
                           {kDLCPU, 0},
                           rank,
                           type,
                           t->shape,
                           t->strides,
                           (uint64_t)first * (type.bits / 8)};
    fill(t);
    t->copy = memcpy(malloc(t->bytes), t->memory, t->bytes);
    if (is_mutated()) make_invalid(t);
    return &t->tensor;
}

void mutate_size(uint64_t *size) {
    if (is_mutated()) *size = (uint64_t)choose((int)*size);
}

int32_t ndim_option(void) {
    return is_mutated() ? option(10) : call.ndim;
}

static struct entry {
    const char *prefix;
    ff_status (*run)(void);
} entries[MAX_CALLS];
static int entry_count;

void register_call(const char *prefix, ff_status (*run)(void)) {
    if (entry_count == MAX_CALLS) abort();
    entries[entry_count++] = (struct entry){prefix, run};
}

static const struct entry *read_entry(void) {
    for (const struct entry *entry = entries; entry < entries + entry_count; entry++) {
        const size_t length = strlen(entry->prefix);
        if ((size_t)(end - next) < length || memcmp(next, entry->prefix, length) != 0) continue;
        next += length;
        return entry;
    }
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int64_t sizes[] = {3, 1, 2, 5, 4, 7, 17, 33, 0};
    next = data, end = data + size;
    const struct entry *entry = read_entry();
    if (!entry) return -1; /* which keeps the input out of the corpus */
    memset(tensors, 0, sizeof tensors);
    tensor_count = 0;
    call.ndim = 1 + choose(3), call.bits = 32 << choose(2);
    call.batch = ANY_OF(sizes) % 4, call.channels = ANY_OF(sizes) % 18;
    for (int i = 0; i < 6; i++) call.size[i / 3][i % 3] = ANY_OF(sizes);
    const ff_status status = entry->run();
    if (status != FF_OK && !*ff_last_error()) abort();
    for (struct tensor *t = tensors; t < tensors + tensor_count; t++) {
        const bool may_change = status == FF_OK && t->is_output;
        if (!may_change && memcmp(t->memory, t->copy, t->bytes) != 0) abort();
        free(t->memory);
        free(t->copy);
    }
    return 0;
}
