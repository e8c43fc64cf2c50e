/* reg_field and reg_flow. Every function takes the same arrays, and passes on those that it uses.
 */
#include "regulariser.h"

enum { OUT, X, OTHER, HESSIAN, WEIGHT };

static field penalty_fields[] = {
    FIELD(ff_penalties, absolute),
    FIELD(ff_penalties, membrane),
    FIELD(ff_penalties, bending),
    {0},
};

/* Python's Regulariser: the struct, and its penalties per channel as a tuple for each member. */
typedef struct {
    ff_regulariser c;
    PyObject *per_channel;
} regulariser;

static field regulariser_fields[] = {
    FIELD(regulariser, c.kind),      FIELD(regulariser, c.ndim),
    FIELD(regulariser, c.bound),     FIELD(regulariser, c.voxel_size),
    FIELD(regulariser, c.absolute),  FIELD(regulariser, c.membrane),
    FIELD(regulariser, c.bending),   FIELD(regulariser, c.shears),
    FIELD(regulariser, c.div),       FIELD(regulariser, c.channels),
    FIELD(regulariser, per_channel), {0},
};

typedef struct {
    regulariser reg;
} regularised_step;

static field regularised_fields[] = {STRUCT(regularised_step, reg, regulariser_fields), {0}};

bool read_regulariser(call *c, ff_regulariser *reg) {
    regularised_step given = {.reg.c = ff_reg_field_make(0, FF_BOUND_ZERO)};
    if (!read_fields(c->step, regularised_fields, &given)) return false;
    *reg = given.reg.c;
    if (reg->channels == 0) return true;
    reg->per_channel = c->memory = PyMem_Calloc((size_t)reg->channels, sizeof(ff_penalties));
    if (!c->memory) return PyErr_NoMemory();
    return read_columns(given.reg.per_channel, penalty_fields, c->memory, sizeof(ff_penalties),
                        reg->channels);
}

typedef struct {
    ff_regulariser reg;
    int32_t sweeps;
} step;

static field step_fields[] = {FIELD(step, reg.mode), FIELD(step, sweeps), {0}};

static bool read_step(call *c, step *s) {
    return read_regulariser(c, &s->reg) && read_fields(c->step, step_fields, s);
}

#define REG(name, ...) BIND(reg_##name, 1, 4, step, read_step, t[OUT], __VA_ARGS__)
REG(matvec, t[X], t[HESSIAN], t[WEIGHT], &options.reg);
REG(diag, t[WEIGHT], &options.reg);
REG(kernel, &options.reg);
REG(energy, t[X], t[WEIGHT], &options.reg);
REG(density, t[X], t[OTHER], &options.reg);
REG(precond, t[X], t[HESSIAN], t[WEIGHT], &options.reg);
REG(relax, t[OTHER], t[HESSIAN], t[WEIGHT], &options.reg, options.sweeps);
