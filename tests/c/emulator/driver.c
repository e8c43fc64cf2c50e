/* The messages for a driver or a GPU that does not fit the build. The emulator is CUDA 12.8, on an
 * sm_89 GPU. */
#include <cuda_runtime_api.h>

#include "support/problems/pushpull_builder.h"

static void expect_refusal(struct cuda_host_driver driver, const char *message) {
    const pushpull_params r = plain_params(PUSH, SHAPE(9, 8), SHAPE(5), 1, FF_BOUND_DCT2);
    const problem p = build_problem(&r);
    const subject s = subject_of(&p);
    const struct cuda_host_driver working = cuda_host_driver;
    cuda_host_driver = driver;
    const ff_status status = s.call(target.ctx, &s);
    cuda_host_driver = working;
    EXPECT_FAILURE(status, FF_ERROR_NO_DEVICE, message);
    ck_assert_int_eq(cudaGetLastError(), cudaSuccess);
    expect_all_untouched(&s);
}

CUDA_TEST(a_driver_older_than_the_runtime_is_explained) {
    expect_refusal((struct cuda_host_driver){0, cudaSuccess}, "no NVIDIA driver was found");
    expect_refusal((struct cuda_host_driver){11040, cudaSuccess},
                   "driver supports CUDA 11.4, but fastfields was built with CUDA 12.8; update the "
                   "driver, or build with a toolkit no newer than 11.4");
    expect_refusal((struct cuda_host_driver){12000, cudaErrorCallRequiresNewerDriver},
                   "driver supports CUDA 12.0");
}

CUDA_TEST(a_gpu_without_machine_code_is_explained) {
    expect_refusal((struct cuda_host_driver){12020, cudaErrorUnsupportedPtxVersion},
                   "(sm_89), and the NVIDIA driver, for CUDA 12.2, is too old to compile its PTX "
                   "from CUDA 12.8; update the driver, or build with CUDA_ARCH=89");
    const cudaError_t errors[] = {cudaErrorNoKernelImageForDevice, cudaErrorJitCompilerNotFound,
                                  cudaErrorJitCompilationDisabled};
    for (int i = 0; i < LENGTH(errors); i++)
        expect_refusal((struct cuda_host_driver){CUDART_VERSION, errors[i]},
                       "(sm_89), so build with CUDA_ARCH=89");
}
