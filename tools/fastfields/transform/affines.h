/* The matrices of a file: one, or a list with one for each volume of a series. */
#ifndef COMMAND_AFFINES_H
#define COMMAND_AFFINES_H

#include "matrix.h"

struct affines {
    int ndim; /* a 2-D matrix leaves z as it is */
    int count;
    matrix *maps;
};

void affines_append(struct affines *affines, matrix map);
void affines_free(struct affines *affines);

#endif
