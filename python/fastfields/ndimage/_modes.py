"""SciPy's modes, in the terms of `pull` and `spline_coeff`."""

from typing import NamedTuple

from .._options import Bound, Extrapolate, choice


class Mode(NamedTuple):
    bound: Bound
    filter_bound: Bound
    extrapolate: Extrapolate = "always"

    @property
    def pads(self) -> bool:
        """SciPy has no prefilter for these boundaries, and pads the samples instead."""
        return self.bound != self.filter_bound


MODES = {
    "constant": Mode("dct1", "dct1", "centers"),
    "grid-constant": Mode("zero", "dct1"),
    "nearest": Mode("replicate", "dct2"),
    "mirror": Mode("dct1", "dct1"),
    "reflect": Mode("dct2", "dct2"),
    "grid-mirror": Mode("dct2", "dct2"),
    "wrap": Mode("dct1", "dct1", "wrap"),
    "grid-wrap": Mode("dft", "dft"),
}


def read_mode(mode: str) -> Mode:
    choice("mode", mode, tuple(MODES))
    return MODES[mode]
