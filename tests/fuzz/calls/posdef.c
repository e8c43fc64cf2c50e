#include "fuzz/arguments.h"

FUZZ_CALL(posdef) {
    const char *matrix = choose(2) ? "bsc" : "bsm";
    switch (choose(4)) {
    case 0: return ff_sym_matvec(NULL, tensor("!bsc"), tensor(matrix), tensor("bsc"), option(3));
    case 1:
        return ff_sym_matvec_backward(NULL, tensor("!bsm"), tensor("bsc"), tensor("bsc"),
                                      option(3));
    case 2: return ff_sym_solve(NULL, tensor("!bsc"), tensor(matrix), tensor("bsc"), tensor("?c"));
    default: return ff_sym_invert(NULL, tensor("!bsm"), tensor(matrix));
    }
}
