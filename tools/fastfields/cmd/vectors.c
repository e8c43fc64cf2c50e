#include "vectors.h"

#include "report.h"

enum vector_frame parse_vectors(const char *text) {
    if (!text) return VECTORS_BY_INTENT;
    if (strcmp(text, "ras") == 0) return VECTORS_RAS;
    if (strcmp(text, "lps") == 0) return VECTORS_LPS;
    if (strcmp(text, "none") == 0) return VECTORS_NONE;
    fail_usage("--vectors", "got '%s', expected ras, lps or none", text);
}

int64_t component_count(const struct header *header) {
    const int64_t beyond_time = header->volumes / header->raw.dim[4];
    return beyond_time > 1 ? beyond_time : header->volumes;
}

/* The polar factor of a matrix is the identity only if the matrix is symmetric and positive
 * definite. The tolerance allows for text files with six decimals. */
static bool has_rotation(matrix map) {
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3;
        if (fabs(map.m[a][b] - map.m[b][a]) > 1e-5 * matrix_column_length(map, a)) return true;
    }
    return map.m[0][0] <= 0 || map.m[0][0] * map.m[1][1] <= map.m[0][1] * map.m[1][0] ||
           matrix_determinant(map) <= 0;
}

static bool may_turn(struct chain *chain) {
    if (chain->has_field) return true;
    for (int volume = 0; volume == 0 || volume < chain->volumes; volume++) {
        const ff_chain steps = chain_steps(chain, volume);
        ff_affine product;
        require(ff_chain_affine(NULL, &product, &steps));
        if (has_rotation(matrix_from_affine(product))) return true;
    }
    return false;
}

static void check_components(const struct reader *in, int ndim) {
    reader_require_real(in, "be turned as vectors; --vectors none resamples them as they are");
    const int64_t count = component_count(&in->header);
    if (count != 3 && count != ndim)
        fail(in->path,
             "has %" PRId64 " component%s, but a vector has 3, or 2 under a 2-D transform; "
             "--vectors none resamples each as it is",
             count, count == 1 ? "" : "s");
}

ff_content choose_content(enum vector_frame frame, const struct reader *in, struct chain *chain) {
    if (frame == VECTORS_NONE) return FF_CONTENT_SCALARS;
    const int intent = in->header.raw.intent_code;
    const int64_t components = component_count(&in->header);
    const bool is_given = frame != VECTORS_BY_INTENT;
    const bool is_tensor = intent == NIFTI_INTENT_SYMMATRIX || intent == NIFTI_INTENT_GENMATRIX;
    if (is_tensor && components > 1 && (is_given || may_turn(chain)))
        fail(in->path, "holds tensors, which warp does not turn; --vectors none resamples each "
                       "component as it is");
    if (is_given) {
        check_components(in, chain->ndim ? chain->ndim : 2);
    } else if (intent == NIFTI_INTENT_VECTOR && components == 3 && may_turn(chain)) {
        fail(in->path, "has three channels with intent 1007, which may be vectors or colours; give "
                       "--vectors ras or lps to turn them with the image, or --vectors none");
    } else if (intent != NIFTI_INTENT_DISPVECT || components == 1) {
        return FF_CONTENT_SCALARS;
    }
    if (!may_turn(chain)) return FF_CONTENT_SCALARS;
    check_components(in, chain->ndim);
    return frame == VECTORS_LPS ? FF_CONTENT_LPS_VECTORS : FF_CONTENT_VECTORS;
}
