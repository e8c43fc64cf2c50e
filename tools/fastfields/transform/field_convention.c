#include "field_convention.h"

#include <strings.h>

#include "report.h"

#define FIELD_IS(field, text) (strncmp(field, text, sizeof(field)) == 0)
#define FIELD_STARTS(field, text) (strncasecmp(field, text, sizeof(text) - 1) == 0)

enum {
    FNIRT_FIELD = 2006,
    FNIRT_FIRST_COEFFICIENTS = 2007,
    FNIRT_LAST_COEFFICIENTS = 2009,
    TOPUP_FIRST = 2016,
    TOPUP_LAST = 2018
};

static struct field_convention readable(enum transform_kind kind, enum field_values values,
                                        const char *description) {
    return (struct field_convention){kind, values, .description = description};
}

static struct field_convention unreadable(const char *description, const char *advice) {
    return (struct field_convention){.description = description, .advice = advice};
}

static struct field_convention convention_for(enum transform_kind kind,
                                              const struct header *header) {
    if (kind == KIND_SPM)
        return readable(kind, VALUES_POSITIONS, "an SPM field of positions in RAS mm");
    if (kind == KIND_FSL) return readable(kind, VALUES_UNKNOWN, "a field in FSL's coordinates");
    if (kind != KIND_ITK) return readable(kind, VALUES_UNKNOWN, "a field in RAS mm");
    if (header->raw.intent_code == NIFTI_INTENT_DISPVECT)
        return readable(kind, VALUES_DISPLACEMENTS, "an ITK field of displacements in RAS mm");
    return (struct field_convention){kind, VALUES_DISPLACEMENTS, .is_lps = true,
                                     .description = "an ITK field of displacements in LPS mm"};
}

static struct field_convention niftyreg_convention(double type) {
    if (type == 0)
        return readable(KIND_NIFTYREG, VALUES_POSITIONS, "a NiftyReg field of positions in RAS mm");
    if (type == 1)
        return readable(KIND_NIFTYREG, VALUES_DISPLACEMENTS,
                        "a NiftyReg field of displacements in RAS mm");
    const char *description = "a NiftyReg transform of an unknown type";
    if (type == 2 || type == 6) description = "a NiftyReg control point grid";
    if (type == 3 || type == 4) description = "a NiftyReg velocity field";
    if (type == 5) description = "a NiftyReg velocity grid";
    return unreadable(description,
                      "write it as a field with reg_transform -ref REFERENCE -def FILE OUT");
}

static bool has_field_shape(const struct header *header) {
    if (header->compound) return false;
    return header->volumes == 3 || (header->volumes == 2 && header->grid.shape[2] == 1);
}

/* Segment, Shoot and Longitudinal set no intent. */
static bool is_from_spm(const nifti_2_header *raw) {
    if (FIELD_IS(raw->intent_name, "Mapping")) return true;
    return raw->intent_code == NIFTI_INTENT_NONE && raw->dim[5] > 1 &&
           (FIELD_IS(raw->descrip, "Deformation") ||
            FIELD_IS(raw->descrip, "Inverse Deformation") ||
            FIELD_STARTS(raw->descrip, "Deformation ("));
}

struct field_convention field_convention_of(const struct header *header) {
    const nifti_2_header *raw = &header->raw;
    const int intent = raw->intent_code;
    if (intent >= FNIRT_FIRST_COEFFICIENTS && intent <= FNIRT_LAST_COEFFICIENTS)
        return unreadable("a file of FNIRT's coefficients",
                          "write it as a field with fnirtfileutils --withaff, or convertwarp");
    if (intent >= TOPUP_FIRST && intent <= TOPUP_LAST)
        return unreadable("TOPUP's field map or its coefficients", "apply it with applytopup");
    /* Images that a tool derives from a field can inherit its header. */
    if (!has_field_shape(header)) return (struct field_convention){0};

    if (intent == FNIRT_FIELD)
        return readable(KIND_FSL, VALUES_UNKNOWN, "a FNIRT field in FSL's coordinates");
    if (FIELD_IS(raw->intent_name, "NREG_TRANS")) return niftyreg_convention(raw->intent_p1);
    if (is_from_spm(raw)) return convention_for(KIND_SPM, header);
    if (raw->dim[5] != header->volumes) return (struct field_convention){0};
    if (FIELD_STARTS(raw->descrip, "Flow Field") || FIELD_STARTS(raw->descrip, "Velocity"))
        return unreadable("an SPM flow field or velocity field",
                          "use its y_ file, or write one with SPM's Deformations tool");
    if (intent == NIFTI_INTENT_DISPVECT || intent == NIFTI_INTENT_VECTOR)
        return convention_for(KIND_ITK, header);
    return (struct field_convention){0};
}

static void check_shape(const struct header *header, const char *path) {
    if (has_field_shape(header)) return;
    const bool varies_in_time = header->raw.dim[4] > 1 && header->raw.dim[5] > 1;
    fail(path, "not a field: it has %" PRId64 " value%s a voxel, expected 3 (or 2 in 2-D)%s",
         header->volumes, header->volumes == 1 ? "" : "s",
         varies_in_time ? "; for a time-varying velocity field, use ANTs' Warp file" : "");
}

static _Noreturn void ask_for_kind(const struct header *header, const char *path) {
    static const char advice[] = "give its convention as KIND:FILE, with itk, spm, fsl, niftyreg "
                                 "or ras, or by --field-kind";
    if (header->raw.dim[5] != header->volumes)
        fail(path, "is not 5-D like the fields of ITK and SPM, and lacks FNIRT's intent; %s",
             advice);
    if (extensions_include(&header->extensions, NIFTI_ECODE_AFNI))
        fail(path,
             "is from AFNI, which ignores the obliquity of images. If neither image is oblique, a "
             "3dQwarp field follows ITK's convention: give it as itk:FILE. Otherwise load it with "
             "nitransforms for fastfields.world in Python");
    fail(path, "intent %d does not say what the field holds; %s", header->raw.intent_code, advice);
}

struct field_convention field_convention_choose(const struct header *header,
                                                const struct transform_name *name) {
    const struct field_convention stated = field_convention_of(header);
    if (stated.advice)
        fail(name->path, "is %s, which is not read; %s", stated.description, stated.advice);
    check_shape(header, name->path);
    if (!stated.kind && !name->kind) ask_for_kind(header, name->path);
    /* Programs give the vector intents to positions too. The voxels are checked later. */
    if (!stated.kind || (stated.kind == KIND_ITK && name->kind == KIND_SPM))
        return convention_for(name->kind, header);
    const bool is_ras = !stated.is_lps && stated.kind != KIND_FSL;
    if (name->kind && name->kind != stated.kind && !(name->kind == KIND_RAS && is_ras))
        refuse_kind(name, stated.description);
    return stated;
}
