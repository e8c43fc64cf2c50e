"""The points of a pushpull call, and the shapes that follow from them."""

from .._arrays.backend import ArrayLike
from .._kernels.pushpull import MoreOptions
from .._options import MAX_DIM, MAX_ORDER, UNITS, choice, integer_in
from .plan import plan_floats
from .shapes import broadcast
from .specs import ArraySpec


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


class Points:
    """A grid or a displacement, an affine, or both, as a planner sees them."""

    def __init__(
        self,
        array: ArraySpec | None,
        affine: ArraySpec | None,
        coarse_affine: ArraySpec | None,
        more: MoreOptions,
    ) -> None:
        if array is None and affine is None:
            raise ValueError("no points are given, expected a grid, a displacement or an affine")
        self.array, self.affine = array, affine
        self.inputs = plan_floats(array), plan_floats(affine), plan_floats(coarse_affine)
        self.name, self.shape = ("grid", ()) if array is None else (array.name, array.shape)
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
        shape, matrix = self.shape, self.affine_shape
        if self.array is None:
            ndim = matrix[-1] - 1 if matrix else 0
        else:
            ndim = shape[-1] if shape else 0
            if not 1 <= ndim <= MAX_DIM or (self.displaced and len(shape) <= ndim):
                raise ValueError(
                    f"{self.name}: shape is {shape}, expected (*batch, "
                    f"*{'spatial' if self.displaced else 'points'}, ndim) with an ndim of 1 to 3"
                )
        if self.affine is not None and not self._is_affine(matrix[-2:], ndim):
            raise ValueError(
                f"affine: shape is {matrix}, expected (*batch, ndim or ndim + 1, ndim + 1) with an "
                f"ndim of {'1 to 3' if self.array is None else ndim}"
            )
        return int(ndim)  # torch.compile may have made it a symbol

    def split(
        self, name: str, batch: tuple[int, ...]
    ) -> tuple[tuple[int, ...], tuple[int, ...] | None]:
        """The batch shape of a call whose field or values have `batch`, and the shape of its
        points, if they have one."""
        rank = len(batch) if self.is_grid else max(len(self.shape) - 1 - self.ndim, 0)
        if self.is_grid and (len(self.shape) <= rank or len(self.affine_shape) - 2 > rank):
            at_fault = f"grid: shape is {self.shape}, which lacks"
            if len(self.shape) > rank:
                at_fault = f"affine: shape is {self.affine_shape}, which has more than"
            raise ValueError(f"{at_fault} the {rank} batch axes of {name}, {batch}")
        if rank or batch or len(self.affine_shape) > 2:
            batches = {name: batch, self.name: self.shape[:rank], "affine": self.affine_shape[:-2]}
            batch = broadcast(batches)
        return batch, None if self.is_shapeless else self.shape[rank:-1]
