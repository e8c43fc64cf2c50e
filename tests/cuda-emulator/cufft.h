/* The part of cuFFT that the library uses, as a naive DFT. */
#ifndef CUDA_HOST_CUFFT_H
#define CUDA_HOST_CUFFT_H

#include "cuda_runtime_api.h"

typedef int cufftHandle;
typedef enum { CUFFT_SUCCESS = 0, CUFFT_ALLOC_FAILED = 2, CUFFT_EXEC_FAILED = 6 } cufftResult;
typedef enum { CUFFT_C2C = 0x29, CUFFT_Z2Z = 0x69 } cufftType;
enum { CUFFT_FORWARD = -1 };

cufftResult cufftCreate(cufftHandle *handle);
cufftResult cufftDestroy(cufftHandle handle);
cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates);
cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream);
cufftResult cufftSetWorkArea(cufftHandle handle, void *memory);
cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, const long long *n,
                                const long long *in_embed, long long in_stride,
                                long long in_distance, const long long *out_embed,
                                long long out_stride, long long out_distance, cufftType type,
                                long long batch, size_t *work_bytes);
cufftResult cufftExecC2C(cufftHandle handle, void *in, void *out, int direction);
cufftResult cufftExecZ2Z(cufftHandle handle, void *in, void *out, int direction);

#endif
