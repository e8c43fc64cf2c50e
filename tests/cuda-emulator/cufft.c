/* Only 1-D transforms in place. The caller's work area holds one line and the roots of unity. */
#include "cufft.h"

#include <complex.h>

#include "emulator.h"

enum { MAX_PLANS = 256 };

static struct plan {
    bool is_live;
    cufftType type;
    long long n, stride, distance, batch;
    cudaStream_t stream;
    double complex *work;
} plans[MAX_PLANS];
static int plans_made;

int cuda_host_fft_plans_made(void) {
    return plans_made;
}

static struct plan *plan_of(cufftHandle handle) {
    if (!plans[handle].is_live) cuda_host_fault("cuFFT plan %d does not exist", handle);
    return &plans[handle];
}

static size_t work_area_bytes(const struct plan *p) {
    return 2 * (size_t)p->n * sizeof(double complex);
}

cufftResult cufftCreate(cufftHandle *handle) {
    CUDA_HOST_LOCKED;
    for (*handle = 0; *handle < MAX_PLANS; ++*handle) {
        if (plans[*handle].is_live) continue;
        plans[*handle] = (struct plan){.is_live = true};
        plans_made++;
        return CUFFT_SUCCESS;
    }
    return CUFFT_ALLOC_FAILED;
}

cufftResult cufftDestroy(cufftHandle handle) {
    CUDA_HOST_LOCKED;
    plan_of(handle)->is_live = false;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
    if (allocates || plan_of(handle)->n) cuda_host_fault("cuFFT may not allocate");
    return CUFFT_SUCCESS;
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
    plan_of(handle)->stream = stream;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetWorkArea(cufftHandle handle, void *memory) {
    plan_of(handle)->work = memory;
    return CUFFT_SUCCESS;
}

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, const long long *n,
                                const long long *in_embed, long long in_stride,
                                long long in_distance, const long long *out_embed,
                                long long out_stride, long long out_distance, cufftType type,
                                long long batch, size_t *work_bytes) {
    if (rank != 1 || !in_embed || !out_embed || in_stride != out_stride ||
        in_distance != out_distance)
        cuda_host_fault("this cuFFT plan is not emulated");
    *plan_of(handle) = (struct plan){true, type, *n, in_stride, in_distance, batch, NULL, NULL};
    *work_bytes = work_area_bytes(plan_of(handle));
    return CUFFT_SUCCESS;
}

static void transform(const struct plan *p, void *out, int direction) {
    double complex *line = p->work, *root = line + p->n, *wide = out;
    float complex *narrow = out;
    for (long long j = 0; j < p->n; j++)
        root[j] = cexp(2 * M_PI * I * direction * (double)j / (double)p->n);
    for (long long first = 0; first < p->batch * p->distance; first += p->distance) {
        for (long long j = 0; j < p->n; j++)
            line[j] =
                p->type == CUFFT_C2C ? narrow[first + j * p->stride] : wide[first + j * p->stride];
        for (long long k = 0; k < p->n; k++) {
            double complex sum = 0;
            for (long long j = 0; j < p->n; j++) sum += line[j] * root[j * k % p->n];
            if (p->type == CUFFT_C2C) narrow[first + k * p->stride] = (float complex)sum;
            if (p->type == CUFFT_Z2Z) wide[first + k * p->stride] = sum;
        }
    }
}

static cufftResult execute(cufftHandle handle, cufftType type, const void *in, void *out,
                           int direction) {
    CUDA_HOST_LOCKED;
    const struct plan *p = plan_of(handle);
    if (type != p->type || in != out || cudaStreamSynchronize(p->stream) != cudaSuccess)
        return CUFFT_EXEC_FAILED;
    const size_t element_bytes = type == CUFFT_C2C ? sizeof(float complex) : sizeof(double complex);
    const size_t elements = (size_t)((p->batch - 1) * p->distance + (p->n - 1) * p->stride + 1);
    if (cuda_host_use_memory((uintptr_t)out, "cuFFT", p->stream) < elements * element_bytes ||
        cuda_host_use_memory((uintptr_t)p->work, "cuFFT", p->stream) < work_area_bytes(p))
        cuda_host_fault("cuFFT: its data or its work area is not all in device memory");
    cuda_host_expose_memory(true);
    transform(p, out, direction);
    cuda_host_expose_memory(false);
    return CUFFT_SUCCESS;
}

cufftResult cufftExecC2C(cufftHandle handle, void *in, void *out, int direction) {
    return execute(handle, CUFFT_C2C, in, out, direction);
}

cufftResult cufftExecZ2Z(cufftHandle handle, void *in, void *out, int direction) {
    return execute(handle, CUFFT_Z2Z, in, out, direction);
}
