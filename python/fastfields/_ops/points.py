"""The points of a pushpull call, and the shapes that follow from them."""

from .._arrays.backend import ArrayLike
from .._kernels.pushpull import MoreOptions
from .._options import MAX_DIM, MAX_ORDER, UNITS, choice, integer, integer_in
from .plan import plan_floats
from .shapes import broadcast, channel_last, refuse_crossed_batches
from .specs import ArraySpec, Sizes


def pushpull_arguments(
    name: str,
    source: ArrayLike | None,
    grid: ArrayLike | None,
    displacement: ArrayLike | None,
    affine: ArrayLike | None,
    more: MoreOptions,
) -> dict[str, ArrayLike]:
    """The arrays of a `PushPullStep`, by name. It removes the last one from `more`."""
    if grid is not None and displacement is not None:
        raise ValueError("both a grid and a displacement are given, expected one of them")
    return {
        name: source,
        "displacement" if grid is None else "grid": displacement if grid is None else grid,
        "affine": affine,
        "displacement_affine": more.pop("displacement_affine", None),
    }


def component_gap(name: str, shape: Sizes, component_axis: int) -> int:
    """The number of axes after the components of a grid or a displacement, as for channels."""
    rank, axis = len(shape), integer("component_axis", component_axis)
    gap = rank - 1 - axis if axis >= 0 else -1 - axis
    ndim = shape[axis] if -rank <= axis < rank else 0
    is_grid = name == "grid"
    if 1 <= ndim <= MAX_DIM and (is_grid or (gap in (0, ndim) and rank > ndim)):
        return gap
    axes = "*points" if is_grid else "*spatial"
    if axis == -1:
        fits = [rank - 1 - d for d in range(1, min(MAX_DIM + 1, rank)) if shape[-1 - d] == d]
        cure = f"component_axis={fits[-1]}" if fits else "their axis as component_axis"
        raise ValueError(
            f"{name}: shape is {shape}, expected (*batch, {axes}, ndim) with an ndim of 1 to 3; "
            f"if its components come first, give {cure}, and any channels as channel_axis"
        )
    raise ValueError(
        f"component_axis is {axis}, but {name} has shape {shape}: expected the axis of ndim, "
        f"1 to 3, in (*batch, {axes}, ndim) or (*batch, ndim, {axes})"
    )


class Points:
    """A grid or a displacement, an affine, or both, as a planner sees them. `shape` has the
    components last."""

    def __init__(
        self,
        array: ArraySpec | None,
        affine: ArraySpec | None,
        coarse_affine: ArraySpec | None,
        component_axis: int,
        more: MoreOptions,
    ) -> None:
        if array is None and affine is None:
            raise ValueError("no points are given, expected a grid, a displacement or an affine")
        self.array, self.affine = array, affine
        self.name, shape = ("grid", ()) if array is None else (array.name, array.shape)
        self.component_axis = integer("component_axis", component_axis)
        self.gap = 0 if array is None else component_gap(self.name, shape, self.component_axis)
        self.given_shape, self.shape = shape, channel_last(shape, self.gap)
        self.inputs = plan_floats(array, self.gap), plan_floats(affine), plan_floats(coarse_affine)
        self.displaced = self.name == "displacement"
        self.is_grid = array is not None and not self.displaced
        self.affine_shape = () if affine is None else affine.shape
        self.ndim = self._find_ndim()
        self.units = choice("units", more["units"], UNITS) if "units" in more else 0
        if self.units and (not self.is_grid or affine is not None):
            raise ValueError(f"units is {more['units']!r}, which needs a grid and no affine")
        has_options = more or coarse_affine is not None
        self.coarse_order = self._read_coarse_order(coarse_affine, more) if has_options else 0
        self.is_shapeless = array is None or self.coarse_order > 0  # no array has their shape

    def _read_coarse_order(self, matrix: ArraySpec | None, more: MoreOptions) -> int:
        order = integer_in("displacement_order", more.get("displacement_order", 1), 1, MAX_ORDER)
        if not more.get("coarse"):
            if order != 1 or matrix is not None:
                raise ValueError("displacement_order and displacement_affine need coarse=True")
            return 0
        if not self.displaced:
            raise ValueError("coarse=True needs a displacement")
        if matrix is not None and not self._is_affine(matrix.shape, self.ndim):
            raise ValueError(
                f"displacement_affine: shape is {matrix.shape}, expected "
                f"(ndim or ndim + 1, ndim + 1) with an ndim of {self.ndim}"
            )
        return order

    @staticmethod
    def _is_affine(shape: tuple[int, ...], ndim: int) -> bool:
        return 1 <= ndim <= MAX_DIM and shape in ((ndim, ndim + 1), (ndim + 1, ndim + 1))

    def _find_ndim(self) -> int:
        matrix = self.affine_shape
        ndim = self.shape[-1] if self.shape else matrix[-1] - 1 if matrix else 0
        if self.affine is not None and not self._is_affine(matrix[-2:], ndim):
            raise ValueError(
                f"affine: shape is {matrix}, expected (*batch, ndim or ndim + 1, ndim + 1) with an "
                f"ndim of {'1 to 3' if self.array is None else ndim}"
            )
        return int(ndim)  # torch.compile may have made it a symbol

    def split(
        self, name: str, batch: tuple[int, ...], has_channels: bool = True
    ) -> tuple[tuple[int, ...], tuple[int, ...] | None]:
        """The batch shape of a call whose field or values have `batch`, and the shape of its
        points, if they have one."""
        rank = len(batch) if self.is_grid else max(len(self.shape) - 1 - self.ndim, 0)
        if self.is_grid and self.gap not in (0, len(self.shape) - 1 - rank):
            raise ValueError(
                f"component_axis is {self.component_axis}, but grid has shape {self.given_shape}: "
                f"expected its last axis, or the one just after the {rank} batch axes of {name}"
            )
        if self.is_grid and (len(self.shape) <= rank or len(self.affine_shape) - 2 > rank):
            at_fault = f"grid: shape is {self.given_shape}, which lacks"
            if len(self.shape) > rank:
                at_fault = f"affine: shape is {self.affine_shape}, which has more than"
            raise ValueError(f"{at_fault} the {rank} batch axes of {name}, {batch}")
        if self.gap and not has_channels:  # a flow in PyTorch's layout suggests such an image
            refuse_crossed_batches({name: batch, self.name: self.shape[:rank]})
        if rank or batch or len(self.affine_shape) > 2:
            batches = {name: batch, self.name: self.shape[:rank], "affine": self.affine_shape[:-2]}
            batch = broadcast(batches)
        return batch, None if self.is_shapeless else self.shape[rank:-1]
