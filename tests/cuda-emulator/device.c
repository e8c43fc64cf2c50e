/* The device, errors, and the runtime's lock. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "emulator.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int lock_depth;
static _Thread_local cudaError_t last_error;

int cuda_host_lock(void) {
    if (lock_depth == 0) pthread_mutex_lock(&mutex);
    return lock_depth++;
}

void cuda_host_unlock(const int *locked) {
    lock_depth = *locked;
    if (lock_depth == 0) pthread_mutex_unlock(&mutex);
}

void cuda_host_fault(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fputs(CUDA_HOST_PREFIX, stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void *cuda_host_allocate(size_t bytes) {
    void *memory = NULL;
    if (posix_memalign(&memory, 16, bytes) != 0) cuda_host_fault("out of host memory");
    return memory;
}

cudaError_t cuda_host_error(cudaError_t error) {
    if (error != cudaSuccess) last_error = error;
    return error;
}

cudaError_t cudaGetLastError(void) {
    const cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorInvalidDeviceFunction: return "invalid device function";
    case cudaErrorNoDevice: return "no CUDA-capable device is detected";
    case cudaErrorInvalidDevice: return "invalid device ordinal";
    case cudaErrorStreamCaptureUnsupported: return "operation not permitted during capture";
    case cudaErrorStreamCaptureInvalidated: return "an earlier error broke the capture";
    default: return "unrecognized error code";
    }
}

struct cuda_host_driver cuda_host_driver = {CUDART_VERSION, cudaSuccess};

cudaError_t cudaDriverGetVersion(int *version) {
    *version = cuda_host_driver.version;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    *value = attribute == cudaDevAttrComputeCapabilityMajor ? 8 : 9;
    return cudaSetDevice(device);
}

cudaError_t cudaGetDeviceCount(int *count) {
    if (cuda_host_driver.version / 1000 < CUDART_VERSION / 1000)
        return cuda_host_error(cudaErrorInsufficientDriver);
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    *count = visible && !*visible ? 0 : 1;
    return cuda_host_error(*count ? cudaSuccess : cudaErrorNoDevice);
}

cudaError_t cudaGetDevice(int *device) {
    int count = 0;
    *device = 0;
    return cudaGetDeviceCount(&count);
}

cudaError_t cudaSetDevice(int device) {
    return device == 0 ? cudaGetDevice(&device) : cuda_host_error(cudaErrorInvalidDevice);
}
