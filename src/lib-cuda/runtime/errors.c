/* The runtime's errors as messages. Where the driver, the build and the GPU do not fit together,
 * the message gives their versions and the remedy. */
#include "launch.h"

typedef struct {
    int major, minor;
} version;

static const version toolkit = {CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10};

/* The newest CUDA that the driver supports, or 0.0 if there is no driver. */
static version driver_version(void) {
    int number = 0;
    (void)cudaDriverGetVersion(&number);
    return (version){number / 1000, number % 1000 / 10};
}

/* The current device's compute capability, as in CUDA_ARCH. */
static int device_architecture(void) {
    int device = 0, major = 0, minor = 0;
    (void)cudaGetDevice(&device);
    (void)cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
    (void)cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
    return 10 * major + minor;
}

static ff_status explain_old_driver(const char *what) {
    const version driver = driver_version();
    if (driver.major == 0)
        return FF_FAIL(FF_ERROR_NO_DEVICE, "%s: no NVIDIA driver was found (libcuda.so.1)", what);
    return FF_FAIL(FF_ERROR_NO_DEVICE,
                   "%s: the NVIDIA driver supports CUDA %d.%d, but fastfields was built with CUDA "
                   "%d.%d; update the driver, or build with a toolkit no newer than %d.%d",
                   what, driver.major, driver.minor, toolkit.major, toolkit.minor, driver.major,
                   driver.minor);
}

static ff_status explain_new_ptx(const char *what) {
    const version driver = driver_version();
    const int architecture = device_architecture();
    return FF_FAIL(FF_ERROR_NO_DEVICE,
                   "%s: this build has no machine code for the GPU (sm_%d), and the NVIDIA driver, "
                   "for CUDA %d.%d, is too old to compile its PTX from CUDA %d.%d; update the "
                   "driver, or build with CUDA_ARCH=%d",
                   what, architecture, driver.major, driver.minor, toolkit.major, toolkit.minor,
                   architecture);
}

static ff_status explain_missing_code(const char *what, const char *cause) {
    const int architecture = device_architecture();
    return FF_FAIL(FF_ERROR_NO_DEVICE,
                   "%s: %s; this build has no machine code for the GPU (sm_%d), so build with "
                   "CUDA_ARCH=%d",
                   what, cause, architecture, architecture);
}

static ff_status explain(cudaError_t error, const char *what) {
    switch (error) {
    case cudaErrorInsufficientDriver:
    case cudaErrorCallRequiresNewerDriver: return explain_old_driver(what);
    case cudaErrorUnsupportedPtxVersion: return explain_new_ptx(what);
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorJitCompilerNotFound:
    case cudaErrorJitCompilationDisabled:
        return explain_missing_code(what, cudaGetErrorString(error));
    default: return FF_FAIL(FF_ERROR_CUDA, "%s: %s", what, cudaGetErrorString(error));
    }
}

ff_status ff_cuda_check(cudaError_t error, const char *what) {
    if (error == cudaSuccess) return FF_OK;
    const ff_status status = explain(error, what);
    (void)cudaGetLastError(); /* or the caller's next check would report it again */
    return status;
}
