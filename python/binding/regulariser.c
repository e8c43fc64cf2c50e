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

typedef struct {
    ff_regulariser reg;
    PyObject *per_channel;
} regulariser;

static field regulariser_fields[] = {
    FIELD(regulariser, reg.kind),     FIELD(regulariser, reg.ndim),
    FIELD(regulariser, reg.bound),    FIELD(regulariser, reg.voxel_size),
    FIELD(regulariser, reg.absolute), FIELD(regulariser, reg.membrane),
    FIELD(regulariser, reg.bending),  FIELD(regulariser, reg.shears),
    FIELD(regulariser, reg.div),      FIELD(regulariser, reg.channels),
    FIELD(regulariser, per_channel),  {0},
};

bool read_regulariser(call *c, ff_regulariser *reg) {
    static field in_step[] = {{.path = "reg", .type = FIELD_STRUCT, .members = regulariser_fields},
                              {0}};
    regulariser given = {.reg = ff_reg_field_make(0, FF_BOUND_ZERO)};
    if (!read_fields(c->step, in_step, &given)) return false;
    *reg = given.reg;
    if (reg->channels == 0) return true;
    reg->per_channel = c->memory = PyMem_Calloc((size_t)reg->channels, sizeof(ff_penalties));
    if (!c->memory) return PyErr_NoMemory();
    return read_columns(given.per_channel, penalty_fields, c->memory, sizeof(ff_penalties),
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
