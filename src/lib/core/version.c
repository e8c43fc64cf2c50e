#include <fastfields/core/version.h>

#include "ff_config.h"

const char *ff_version(void) {
    return FF_VERSION;
}

const char *ff_build_options(void) {
    return FF_BUILD_OPTIONS;
}
