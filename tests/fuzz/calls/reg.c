#include "fuzz/arguments.h"

FUZZ_CALL(reg) {
    ff_regulariser r = ff_regulariser_make(option(2), ndim_option(), 0);
    double *const penalties[] = {&r.absolute, &r.membrane, &r.bending, &r.shears, &r.div};
    for (int i = 0; i < (r.kind ? 5 : 3); i++) *penalties[i] = choose(2) ? positive() : 0;
    for (int d = 0; d < FF_MAX_DIM; d++) r.bound[d] = option(8), r.voxel_size[d] = positive();
    const ff_penalties each[3] = {{positive(), 0, 1}, {0, positive(), 0}};
    if (choose(4) == 3) r.per_channel = each, r.channels = choose(5) - 1;
    if (r.kind) call.channels = call.ndim;
    r.mode = option(3);
    ff_solver solver = ff_solver_make(real(1e-3));
    solver.method = option(5), solver.preconditioner = option(3);
    solver.max_iterations = choose(6) - 1, solver.warm_start = choose(2);
    mutate_size(choose(2) ? &r.size : &solver.size);
    const DLTensor *h = tensor(choose(2) ? "?bsm" : "?1"), *w = tensor(choose(2) ? "?bsc" : "?bs1");
    switch (choose(8)) {
    case 0: return ff_reg_matvec(NULL, tensor("!bsc"), tensor("bsc"), h, w, &r);
    case 1: return ff_reg_diag(NULL, tensor("!bsc"), w, &r);
    case 2: return ff_reg_kernel(NULL, tensor(r.kind ? "!sdd" : "!sc"), &r);
    case 3: return ff_reg_energy(NULL, tensor("!b"), tensor("bsc"), w, &r);
    case 4: return ff_reg_density(NULL, tensor("!bs1"), tensor("bsc"), tensor("?bsc"), &r);
    case 5: return ff_reg_precond(NULL, tensor("!bsc"), tensor("bsc"), h, w, &r);
    case 6: return ff_reg_relax(NULL, tensor("!bsc"), tensor("bsc"), h, w, &r, choose(4) - 1);
    default: return ff_solve(NULL, tensor("!bsc"), tensor("bsc"), h, w, &r, &solver, NULL);
    }
}
