/* The regulariser of a step, which solve shares. */
#ifndef BINDING_REGULARISER_H
#define BINDING_REGULARISER_H

#include "call.h"

/* Reads the step's `reg`. The call owns the memory of any penalties per channel. */
bool read_regulariser(call *c, ff_regulariser *reg);

#endif
