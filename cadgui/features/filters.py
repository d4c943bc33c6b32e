"""A recipe's filters, as IBSI 2 defines them. Each is a sum of separable convolutions."""

from collections import Counter
from collections.abc import Iterator
from itertools import permutations, product
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from cadgui.arrays import Array
from cadgui.errors import CannotAssess
from cadgui.features.separable import Boundary, convolution_matrix

Chain = list[Array]
"""Kernels of odd length that are applied one after another along one axis."""
Term = tuple[float, list[Chain]]
"""A weight, and a chain for each axis."""


def wavelet_named(name: str) -> Any:
    import pywt

    if name not in pywt.wavelist(kind="discrete"):
        raise ValueError(f"there is no wavelet {name!r}; use one such as haar, db3, sym4 or coif1")
    return pywt.Wavelet(name)


WaveletName = Annotated[str, AfterValidator(lambda name: wavelet_named(name) and name)]


class _Filter(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    boundary: Boundary = "mirror"
    """How the image continues beyond its edges."""
    by_slice: bool = False
    """Filter each frame of a volume on its own."""

    @property
    def label(self) -> str:
        """What its features' names start with."""
        return self._label() + "-2d" * self.by_slice

    def matrices(
        self, box: tuple[slice, ...], shape: tuple[int, ...], spacing: tuple[float, ...]
    ) -> list[list[Array]]:
        """For each term, a matrix for each axis. Their sum is the response within `box`."""
        skipped = int(self.by_slice and len(box) == 3)
        terms = []
        for weight, chains in self._terms(spacing[skipped:]):
            axes = zip([[np.ones(1)]] * skipped + chains, box, shape, strict=True)
            first, *others = (self._matrix(*axis) for axis in axes)
            terms.append([first * weight, *others])
        return terms

    def _matrix(self, chain: Chain, outputs: slice, size: int) -> Array:
        matrix = convolution_matrix(chain[-1], outputs, size, self.boundary)
        for kernel in chain[-2::-1]:
            matrix = matrix @ convolution_matrix(kernel, slice(None), size, self.boundary)
        return matrix

    def _label(self) -> str:
        raise NotImplementedError

    def _terms(self, spacing: tuple[float, ...]) -> Iterator[Term]:
        raise NotImplementedError


class MeanFilter(_Filter):
    name: Literal["mean"]
    size: int = Field(3, ge=3, le=99)
    """In pixels along each axis."""

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.size % 2 == 0:
            raise ValueError("size must be odd")
        return self

    def _label(self) -> str:
        return f"mean-{self.size}"

    def _terms(self, spacing: tuple[float, ...]) -> Iterator[Term]:
        yield 1, [[np.full(self.size, 1 / self.size)]] * len(spacing)


class LaplacianOfGaussian(_Filter):
    name: Literal["log"]
    sigma_mm: float = Field(gt=0, le=100)
    cutoff: float = Field(4, ge=1, le=10)
    """The kernel's reach, in sigmas."""

    def _label(self) -> str:
        return f"log-{self.sigma_mm:g}mm"

    def _terms(self, spacing: tuple[float, ...]) -> Iterator[Term]:
        if np.isnan(spacing).any():
            raise CannotAssess("The filter's sigma is in mm, and the image has no scale. Give it.")
        bells, curvatures = [], []
        for mm in spacing:
            sigma = self.sigma_mm / mm
            reach = int(self.cutoff * sigma + 0.5)
            x = np.arange(-reach, reach + 1) / sigma
            bells.append(np.exp(-(x**2) / 2) / (sigma * np.sqrt(2 * np.pi)))
            curvatures.append(bells[-1] * (x**2 - 1))
        for axis, curvature in enumerate(curvatures):
            kernels = [*bells[:axis], curvature, *bells[axis + 1 :]]
            # IBSI differentiates per pixel. Where voxels are not cubes, that is a column's width.
            yield (spacing[-1] / self.sigma_mm) ** 2, [[kernel] for kernel in kernels]


class WaveletFilter(_Filter):
    """One band of the undecimated, separable transform."""

    name: Literal["wavelet"]
    wavelet: WaveletName = "coif1"
    band: str = Field(pattern="^[LH]{2,3}$")
    """Low or high pass along the columns, the rows and then the frames."""
    level: int = Field(1, ge=1, le=4)
    rotation_invariant: bool = False
    """Average over the filter's right-angle rotations."""

    def _label(self) -> str:
        level = f"-level{self.level}" * (self.level > 1)
        return f"wavelet-{self.wavelet}-{self.band}{level}{'-invariant' * self.rotation_invariant}"

    def _terms(self, spacing: tuple[float, ...]) -> Iterator[Term]:
        wavelet, band = wavelet_named(self.wavelet), self.band[::-1]
        taps = {"L": wavelet.dec_lo, "H": wavelet.dec_hi}
        earlier = [_dilated(taps["L"], level) for level in range(self.level - 1)]
        chains = {letter: [*earlier, _dilated(taps[letter], self.level - 1)] for letter in taps}
        turns = _rotations(len(band))[: None if self.rotation_invariant else 1]
        kinds = Counter(tuple((band[axis], sense) for axis, sense in turn) for turn in turns)
        for kind, count in kinds.items():
            turned = [[kernel[::sense] for kernel in chains[letter]] for letter, sense in kind]
            yield count / len(turns), turned


Filter = Annotated[MeanFilter | LaplacianOfGaussian | WaveletFilter, Field(discriminator="name")]


def _dilated(taps: list[float], level: int) -> Array:
    """With 2**level - 1 zeros after each tap (the à trous scheme), and one to make it odd."""
    kernel = np.zeros(len(taps) * 2**level + 1)
    kernel[: -1 : 2**level] = taps
    return kernel


def _rotations(axes: int) -> list[tuple[tuple[int, int], ...]]:
    """The right-angle rotations, none first, as the source and sense of each axis."""
    return [
        tuple(zip(order, senses, strict=True))
        for order in permutations(range(axes))
        for senses in product((1, -1), repeat=axes)
        if np.linalg.det(np.eye(axes)[list(order)] * senses) > 0
    ]
