/* The library's failures as Python exceptions. */
#ifndef BINDING_ERRORS_H
#define BINDING_ERRORS_H

#include "fields.h"

#include <fastfields/fastfields.h>

/* Raises a failure, unless an exception in a callback is what caused it. */
bool succeeded(ff_status status);

#endif
