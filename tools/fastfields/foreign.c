#include "foreign.h"

#include <string.h>

#include "io/filename.h"
#include "report.h"
#include "scoped.h"

enum { ANYWHERE = -1 };

#define AT(offset, bytes) offset, bytes, sizeof(bytes) - 1
#define NO_MAGIC AT(0, "")
#define OR_IN_PYTHON(library) ", or load it with " library " for fastfields.world in Python"

#define HDF5 "\x89HDF"
#define MINC_ADVICE "convert it with mnc2nii" OR_IN_PYTHON("nibabel")
#define ITK_IMAGE_ADVICE "convert it to NIfTI with SimpleITK" OR_IN_PYTHON("SimpleITK")
#define AFNI_IMAGE_ADVICE "convert it with 3dAFNItoNIFTI" OR_IN_PYTHON("nibabel")
#define AFNI_AFFINE_ADVICE "save it in ITK's format with nitransforms" OR_IN_PYTHON("nitransforms")

/* A format matches if both its magic bytes and its extension do. The first match is taken. */
static const struct foreign_format {
    int offset;
    const char *magic;
    size_t length;
    const char *extension, *name, *advice;
} formats[] = {
    {AT(0, HDF5), ".mnc", "a MINC image", MINC_ADVICE},
    {AT(0, HDF5), ".x5", "an X5 transform (HDF5)",
     "load it with nitransforms for fastfields.world in Python"},
    {AT(0, HDF5), "", "an HDF5 file, such as ITK's .h5 transform",
     "split it with ANTs' CompositeTransformUtil --disassemble" OR_IN_PYTHON("SimpleITK")},
    {AT(ANYWHERE, "nxforms"), "", "a FreeSurfer LTA transform (.lta)",
     "convert it with lta_convert --outitk" OR_IN_PYTHON("nitransforms")},
    {AT(ANYWHERE, "\nround"), ".dat", "a FreeSurfer tkregister matrix",
     "convert it with lta_convert --inreg and --outitk"},
    {NO_MAGIC, ".m3z", "a FreeSurfer morph (.m3z)", "convert it with mri_warp_convert --outitk"},
    {AT(0, "MNI Transform File"), "", "an MNI transform (.xfm)",
     "convert a linear one with lta_convert --inmni and --outitk"},
    {AT(ANYWHERE, "DICOM-to-DICOM"), "", "an AFNI affine (.1D)", AFNI_AFFINE_ADVICE},
    {NO_MAGIC, ".1D", "an AFNI affine (.1D)", AFNI_AFFINE_ADVICE},
    {AT(ANYWHERE, "(Transform \""), "", "an elastix parameter file",
     "write it as an ITK field with transformix -def all"},
    {NO_MAGIC, ".dof", "a MIRTK transform (.dof)", "convert it with mirtk convert-dof"},
    {AT(0, "MATLAB "), "", "a MATLAB file, such as SPM's _sn.mat, and not ITK's .mat",
     "write it as a y_ file with SPM's Deformations tool"},
    {AT(0, "\x93NUMPY"), "", "a NumPy array (.npy)",
     "write a matrix with numpy.savetxt" OR_IN_PYTHON("NumPy")},

    {AT(0, "\0\0\0\1"), "", "a FreeSurfer MGH or MGZ image",
     "convert it with mri_convert" OR_IN_PYTHON("nibabel")},
    {AT(0, "NRRD"), "", "an NRRD image", ITK_IMAGE_ADVICE},
    {AT(ANYWHERE, "NDims ="), "", "a MetaImage (MHA or MHD)", ITK_IMAGE_ADVICE},
    {AT(0, "# vtk DataFile"), "", "a VTK file", ITK_IMAGE_ADVICE},
    {AT(0, "CDF"), "", "a MINC image", MINC_ADVICE},
    {NO_MAGIC, ".HEAD", "an AFNI dataset", AFNI_IMAGE_ADVICE},
    {NO_MAGIC, ".BRIK", "an AFNI dataset", AFNI_IMAGE_ADVICE},
    {AT(0, "mrtrix image"), "", "an MRtrix image (.mif)", "convert it with mrconvert"},
    {AT(128, "DICM"), "", "a DICOM file", "convert its series with dcm2niix"},
    {AT(ANYWHERE, "GIFTI"), ".gii", "a GIFTI surface file",
     "move its vertices with fastfields.world.transform_points in Python"},
    {AT(0, "\x89PNG"), "", "a PNG picture", ITK_IMAGE_ADVICE},
    {AT(0, "\xFF\xD8\xFF"), "", "a JPEG picture", ITK_IMAGE_ADVICE},
    {AT(0, "II*\0"), "", "a TIFF image", ITK_IMAGE_ADVICE},
    {AT(0, "MM\0*"), "", "a TIFF image", ITK_IMAGE_ADVICE},
    {AT(0, "PK\3\4"), "", "a ZIP archive, such as a spreadsheet or NumPy's .npz",
     "save an image as NIfTI, and a matrix as plain text"},
};

static bool has_magic(const struct foreign_format *format, const char *start, size_t size) {
    if (format->offset == ANYWHERE) return memmem(start, size, format->magic, format->length);
    return size >= (size_t)format->offset + format->length &&
           memcmp(start + format->offset, format->magic, format->length) == 0;
}

void refuse_foreign_format(const char *path, const void *start, size_t size) {
    if (size > FOREIGN_BYTES) size = FOREIGN_BYTES;
    for (const struct foreign_format *format = formats; format < formats + COUNT_OF(formats);
         format++)
        if (has_magic(format, start, size) && filename_has_extension(path, format->extension))
            fail(path, "is %s, which is not read; %s", format->name, format->advice);
}
