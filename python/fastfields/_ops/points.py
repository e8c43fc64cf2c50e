"""The points of a pushpull call, and the shapes that follow from them."""

from .._arrays.backend import Arrays
from .._kernels.pushpull import MoreOptions
from .._options import MAX_DIM, MAX_ORDER, UNITS, choice, integer_in
from .call import Call, broadcast


class Points:
    """A grid or a displacement, an affine, or both, in a type that the kernels read."""

    def __init__(
        self,
        call: Call,
        grid: Arrays | None,
        displacement: Arrays | None,
        affine: Arrays | None,
        more: MoreOptions,
    ) -> None:
        if grid is not None and displacement is not None:
            raise ValueError("both a grid and a displacement are given, expected one of them")
        if grid is None and displacement is None and affine is None:
            raise ValueError("no points are given, expected a grid, a displacement or an affine")
        self.is_grid, self.displaced = grid is not None, displacement is not None
        self.name = "displacement" if self.displaced else "grid"
        self.array = call.adopt_coordinates(self.name, displacement if self.displaced else grid)
        self.affine = call.adopt_coordinates("affine", affine)
        self.shape: tuple[int, ...] = () if self.array is None else tuple(self.array.shape)
        self.affine_shape: tuple[int, ...] = () if self.affine is None else tuple(self.affine.shape)
        self.ndim = self._find_ndim()
        self.units = choice("units", more.get("units", "voxels"), UNITS)
        if self.units and (not self.is_grid or affine is not None):
            raise ValueError(f"units is {more['units']!r}, which needs a grid and no affine")
        self.coarse_order = self._read_coarse_order(more)
        self.coarse_affine = call.adopt_coordinates(
            "displacement_affine", more.get("displacement_affine")
        )
        self.is_shapeless = (
            self.array is None or self.coarse_order > 0
        )  # no array has the points' shape
        if self.coarse_affine is not None and not self._is_affine(
            tuple(self.coarse_affine.shape), self.ndim
        ):
            raise ValueError(
                f"displacement_affine: shape is {tuple(self.coarse_affine.shape)}, expected "
                f"(ndim or ndim + 1, ndim + 1) with an ndim of {self.ndim}"
            )

    def _read_coarse_order(self, more: MoreOptions) -> int:
        order = integer_in("displacement_order", more.get("displacement_order", 1), 1, MAX_ORDER)
        if not more.get("coarse"):
            if order != 1 or more.get("displacement_affine") is not None:
                raise ValueError("displacement_order and displacement_affine need coarse=True")
            return 0
        if not self.displaced:
            raise ValueError("coarse=True needs a displacement")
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
        batches = {name: batch, self.name: self.shape[:rank], "affine": self.affine_shape[:-2]}
        return broadcast(batches), None if self.is_shapeless else self.shape[rank:-1]
