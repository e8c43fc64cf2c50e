/* posdef. Every function takes the same arrays, and passes on those that it uses. */
#include "call.h"

/* X is the array that gives the result its layout: the vector, or else the matrix to invert. For
 * sym_matvec_backward, MATRIX is the gradient of the product. */
enum { OUT, X, MATRIX, DIAGONAL };

typedef struct {
    int32_t mode;
} step;

static field step_fields[] = {FIELD(step, mode), {0}};

static bool read_step(call *c, step *s) {
    return read_fields(c->step, step_fields, s);
}

#define SYM(name, ...) BIND(sym_##name, 1, 3, step, read_step, t[OUT], __VA_ARGS__)
SYM(matvec, t[MATRIX], t[X], (ff_mode)options.mode);
SYM(matvec_backward, t[MATRIX], t[X], (ff_mode)options.mode);
SYM(solve, t[MATRIX], t[X], t[DIAGONAL]);
SYM(invert, t[X]);
