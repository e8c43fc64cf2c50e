#include "fuzz/arguments.h"

FUZZ_CALL(mesh) {
    ff_mesh *mesh = NULL;
    ff_status status = ff_mesh_create(NULL, &mesh, tensor("5d"), tensor("#cd"));
    if (status == FF_OK)
        status =
            ff_mesh_distance(NULL, tensor("!bp"), tensor("!?#bp"), tensor("bpd"), mesh, choose(2));
    ff_mesh_destroy(mesh);
    return status;
}
