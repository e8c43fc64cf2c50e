"""The grid in a NIfTI header, read and written by the command's rules."""

from typing import Any

import numpy as np
from nibabel.nifti1 import Nifti1Extensions

from ._grid import LPS, Grid, Matrix, corner_shift, make_grid, shared_axes, voxel_size
from ._warnings import warn

_SPACE_BITS, _MILLIMETRE = 7, 2  # of xyzt_units
_MILLIMETRES_PER_UNIT = {1: 1e3, 3: 1e-3}
_SCANNER_SPACE, _COMMENT = 1, 6
_SLICE_FIELDS = ("dim_info", "slice_code", "slice_start", "slice_end", "slice_duration")
_SLIGHT_SHEAR = 1e-3  # a cosine


def _qform(header: Any) -> Matrix | None:
    try:
        return np.asarray(header.get_qform()) if header["qform_code"] > 0 else None
    except ValueError:  # its quaternion is too long
        return None


def _choose_form(name: str, image: Any) -> tuple[Grid, int]:
    """In the header's unit, and with the form's code."""
    header, shape = image.header, image.shape[:3]
    sform_code, qform_code = int(header["sform_code"]), int(header["qform_code"])
    if sform_code <= 0 and qform_code <= 0:
        warn(f"{name} has no sform or qform; assuming LPS axes and origin 0, as ITK does")
        sizes = [abs(size) or 1 for size in header["pixdim"][1:4]]
        return make_grid(name, shape, LPS * (*sizes, 1)), 0
    # That is the sform if there is one, and is more precise for an image made in memory.
    best = header.get_best_affine() if image.affine is None else image.affine
    qform = _qform(header)
    if sform_code <= 0 or qform is None:
        return make_grid(name, shape, best), max(sform_code, 0) or qform_code
    try:
        grid = make_grid(name, shape, best)
    except ValueError:
        warn(f"{name}: its sform is singular or not finite; using the qform")
        return make_grid(name, shape, qform), qform_code
    if (mismatch := corner_shift(grid, qform).max()) > 0.25:
        warn(f"{name}: sform and qform differ by {mismatch:.1f} voxels; using the sform")
    return grid, sform_code


def read_grid(name: str, image: Any) -> Grid:
    grid, space = _choose_form(name, image)
    unit = _MILLIMETRES_PER_UNIT.get(int(image.header["xyzt_units"]) & _SPACE_BITS, 1)
    to_world = np.diag([unit, unit, unit, 1]) @ grid.to_world
    return Grid(grid.shape, to_world, space, bool(image.header["qform_code"] > 0))


def write_grid(header: Any, grid: Grid, before: Grid) -> None:
    """Replaces the grid `before`, and drops what no longer describes the voxels."""
    axes = grid.to_world[:3, :3] / voxel_size(grid.to_world)
    is_sheared = abs(axes.T @ axes - np.eye(3)).max() > _SLIGHT_SHEAR
    space = grid.space or _SCANNER_SPACE
    header.set_sform(grid.to_world, space)
    # ITK does not open a sheared file without a qform, which holds the nearest rotation.
    header.set_qform(grid.to_world, space if grid.has_qform or not is_sheared else 0)
    header["xyzt_units"] = int(header["xyzt_units"]) & ~_SPACE_BITS | _MILLIMETRE

    shared, slice_axis = shared_axes(before, grid), header.get_dim_info()[2]
    if all(shared):
        return
    header.extensions = Nifti1Extensions(e for e in header.extensions if e.get_code() == _COMMENT)
    if slice_axis is None or not shared[slice_axis]:
        for field in _SLICE_FIELDS:
            header[field] = 0
