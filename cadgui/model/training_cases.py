"""Recognising a model's training cases by their content. Nothing here comes from an identifier.

A row is known by a digest of its exact values and, since tables get rounded, by the remainders of
some of its values. An image is known by a perceptual hash, which no outline changes.
"""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Self

import cv2
import numpy as np

from cadgui.arrays import Array
from cadgui.column_names import match_columns
from cadgui.imaging.image import Image
from cadgui.paths import RESOURCES

NETWORK_IMAGES = RESOURCES / "training-images.npz"
_MOST_COLUMNS = 24
_COLUMNS_TRIED = 500
_MOST_TIED = 0.2
_MOST_CORRELATED = 0.9
_STEPS = 2**16
_CANDIDATES = 8
_FALSE_MATCH = 1e-5
"""The chance that one new row is taken for a training row."""
_COMMON_ROW = 0.01
"""The same chance, above which a row of discrete values is too common to be recognised."""
_LOOSER_LEVELS = np.geomspace(_FALSE_MATCH, 0.1, 17)
_SIDE, _BITS = 64, 256
_MOST_DIFFERING_BITS = 56


@dataclass(frozen=True, eq=False)
class TrainingCases:
    """Any part may be absent, as in a model from an earlier release."""

    fingerprints: Array | None = None
    """Of the selected features and of whole rows, unless other patients could well share them."""
    columns: Array | None = None
    """Indices into the model's feature names."""
    periods: Array | None = None
    """(columns,) a third of each column's interquartile range."""
    remainders: Array | None = None
    """(rows, columns) each value modulo its period, which does not say if it is high or low."""
    image_hashes: Array | None = None
    """(images, 32) bytes."""
    image_tolerance: Array | None = None
    """How many bits of a hash may differ: well below the distance between two patients."""

    @classmethod
    def of_rows(cls, values: Array, support: Array, groups: Array) -> Self:
        """`values` is (rows, features), and `support` marks the selected features."""
        prints = _fingerprints(values[:, support])
        exact = cls(None if (_patients_with(prints, groups) > 1).any() else np.unique(prints))
        columns = _telling_columns(values, np.argsort(~support, kind="stable"))
        if not len(columns):
            return exact
        low, high = np.nanpercentile(_finite(values[:, columns]), (25, 75), axis=0)
        periods = (high - low) / 3
        chance = periods * np.random.default_rng(0).random((len(values), len(columns)))
        known = np.where(np.isfinite(values[:, columns]), values[:, columns], chance)
        remainders = np.unique(_remainders(known, periods), axis=0)  # Sorted: no row order is kept.
        return replace(exact, columns=columns, periods=periods, remainders=remainders)

    def with_whole_rows(self, values: Array, groups: Array) -> Self:
        """Also know (rows, measured features), for where the selected values do not serve."""
        if not values.size:
            return self
        prints = _fingerprints(values)
        patients = _patients_with(prints, groups)
        rare = prints[_rare_rows(values, patients)] if (patients > 1).any() else prints
        known = rare if self.fingerprints is None else np.concatenate([self.fingerprints, rare])
        return replace(self, fingerprints=np.unique(known)) if len(known) else self

    def with_images(self, hashes: Array, groups: Array) -> Self:
        """Add (images, 32) results of `image_hash`, with each one's patient group."""
        nearest = [
            _differing_bits(hashes[groups != groups[i]], hashes[i]).min(initial=_BITS)
            for i in range(0, len(hashes), len(hashes) // 2000 + 1)
        ]
        # Not the very nearest: two "patients" may be one whom the audit failed to join.
        tolerance = min(_MOST_DIFFERING_BITS, int(0.65 * np.quantile(nearest, 0.02)))
        hashes = np.unique(hashes, axis=0)
        return replace(self, image_hashes=hashes, image_tolerance=np.array(tolerance))

    @property
    def arrays(self) -> dict[str, Array | None]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def are_unknown(self) -> bool:
        """Whether the training cases are too much alike to be told from new ones."""
        return self.fingerprints is None and self.image_hashes is None

    def has_exactly(self, selected: Array) -> bool:
        return self.fingerprints is not None and _fingerprint(selected) in self.fingerprints

    def has_whole_rows(self, measured: Sequence[str], names: Sequence[str], values: Array) -> Array:
        """Which rows of (n, names) equal a training row in the model's `measured` features."""
        if self.fingerprints is None:
            return np.zeros(len(values), bool)
        found, place = match_columns(measured, names), {name: i for i, name in enumerate(names)}
        columns = [place[found[name]] for name in measured if name in found]
        return np.isin(_fingerprints(values[:, columns]), self.fingerprints)

    def has_hash(self, hashed: Array) -> bool:
        """Whether an `image_hash` is that of a training image."""
        if self.image_hashes is None:
            return False
        return bool(_differing_bits(self.image_hashes, hashed).min() <= self.image_tolerance)

    def has_rows(self, features: Sequence[str], names: Sequence[str], values: Array) -> Array:
        """Which rows of (n, names) are training rows, even if rounded. `features` is the model's.

        Where many more rows come close than chance allows, the test is loosened to take them in.
        """
        if self.columns is None or self.periods is None:
            return np.zeros(len(values), bool)
        wanted = [features[column] for column in self.columns]
        found = match_columns(wanted, names)
        rows = np.full((len(values), len(wanted)), np.nan)
        for column, name in enumerate(wanted):
            if name in found:
                rows[:, column] = values[:, names.index(found[name])]
        chances = np.array([self._chance(row, self.periods) for row in rows])
        gains = (chances[:, None] <= _LOOSER_LEVELS).sum(axis=0) - 10 * _LOOSER_LEVELS * len(rows)
        gains[0] += 2
        return chances <= _LOOSER_LEVELS[gains.argmax()]

    def _chance(self, row: Array, periods: Array) -> float:
        """The probability that a new row comes as close to some training row as this one does."""
        assert self.remainders is not None
        grid = _rounding_step(row) / periods
        if not (known := np.isfinite(row) & (grid < 1)).any():  # Coarser values say nothing.
            return 1.0
        # 16-bit subtraction wraps round, as remainders do.
        signed = self.remainders[:, known] - _remainders(row[known], periods[known])
        gaps, grid = np.abs(signed).view(np.uint16), grid[known]

        def shares(reach: Array) -> Array:
            """Each column's chance of a gap within `reach`: more where training rows crowd."""
            crowding = ((gaps <= reach).sum(axis=0) - 2) / len(gaps)
            return np.maximum((2.0 * reach + 1) / _STEPS, crowding).clip(max=1)

        rounding = grid * _STEPS / 2 + 1
        as_rounded = shares(rounding).prod() if (gaps <= rounding).all(axis=1).any() else 1.0
        # Any other small difference, by Fisher's method. Values on one grid tie by chance.
        tie = np.maximum(rounding, _STEPS / 2 / len(gaps))
        nearest = gaps[np.argsort(gaps.sum(axis=1))[:_CANDIDATES]]
        gap = nearest[np.log(nearest + 0.5).sum(axis=1).argmin()]
        surprise = -np.log(shares(np.where(gap <= 1, tie, gap))).sum()
        terms = np.cumprod(np.r_[1, surprise / np.arange(1, len(gap))])
        return float(len(gaps) * min(as_rounded, np.exp(-surprise) * terms.sum()))


@cache
def network_images(family: str) -> TrainingCases:
    """The public images from which a feature family's network learnt."""
    with np.load(NETWORK_IMAGES) as stored:
        return TrainingCases(image_hashes=stored[family], image_tolerance=stored[f"{family} bits"])


def image_hash(image: Image) -> Array:
    """32 bytes from one frame's fine contrast. They survive resizing and lossy compression."""
    pixels = image.pixels.astype(np.float32)
    if not (measured := image.measured).all():
        pixels[~measured] = pixels[measured].min() if measured.any() else 0
    small = cv2.resize(pixels, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    small = (small - small.mean()) / (small.std() or 1)
    detail = small - cv2.GaussianBlur(small, (0, 0), 1.5)
    # Dividing by the local spread stops a shared screen layout or pose from dominating.
    contrast = detail / np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 2) + 0.02**2)
    order, signs = _scrambling()
    return np.packbits((contrast.ravel()[order] * signs).reshape(_BITS, -1).sum(axis=1) > 0)


@cache
def _scrambling() -> tuple[Array, Array]:
    """A fixed order and sign for each pixel. Unlike a random generator, SHAKE can never change."""
    numbers = np.frombuffer(hashlib.shake_128(b"image hash").digest(4 * _SIDE**2), "<u4")
    return numbers.argsort(kind="stable"), np.where(numbers % 2, 1, -1)


def _differing_bits(hashes: Array, one: Array) -> Array:
    return np.bitwise_count(hashes ^ one).sum(axis=1)


def _fingerprint(values: Array) -> int:
    with np.errstate(over="ignore"):
        rounded = np.where(np.isfinite(values), values, np.inf).astype("<f4")
    return int.from_bytes(hashlib.sha256(rounded.tobytes()).digest()[:6])


def _fingerprints(rows: Array) -> Array:
    return np.array([_fingerprint(row) for row in rows], np.int64)


def _patients_with(prints: Array, groups: Array) -> Array:
    """For each row, how many patients have its fingerprint."""
    patients = Counter(each for each, _ in set(zip(prints, groups, strict=True)))
    return np.array([patients[each] for each in prints])


def _rare_rows(values: Array, patients: Array) -> Array:
    """The indices of the rows that a new patient is unlikely to match."""
    chances = np.full(len(values), float(len(values)))
    for column in values.T:
        _, kind, counts = np.unique(column, return_inverse=True, return_counts=True)
        chances *= counts[kind] / len(values)
    rarest = np.argsort(chances, kind="stable")[: np.count_nonzero(chances <= _COMMON_ROW)]
    # Correlated columns make rows commoner than that product says. By Good and Turing, a new
    # row matches a lone one about as often as rows come in pairs.
    is_rare = np.cumsum(patients[rarest] == 2) <= _COMMON_ROW * np.arange(1, len(rarest) + 1)
    rarest = rarest[: np.flatnonzero(is_rare).max(initial=-1) + 1]
    return rarest[patients[rarest] == 1]


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, np.nan)


def _rounding_step(values: Array) -> Array:
    """The place of each value's last digit, such as 0.01 for 3.14, and at most 1."""
    steps = 10.0 ** -np.arange(13)[:, None]
    with np.errstate(invalid="ignore"):
        on_grid = np.abs(values / steps - np.round(values / steps)) <= 1e-9 * np.abs(values / steps)
    return np.where(on_grid, steps, 0).max(axis=0)


def _remainders(values: Array, periods: Array) -> Array:
    return (values / periods % 1 * _STEPS).round().astype(np.int64).astype(np.int16)


def _telling_columns(values: Array, order: Array) -> Array:
    """The first columns in `order` that have few ties and do not repeat an earlier one."""
    columns: list[int] = []
    ranks: list[Array] = []
    for column in order[:_COLUMNS_TRIED]:
        cells = np.nan_to_num(_finite(values[:, column]), nan=np.inf)
        _, rank, counts = np.unique(cells, return_inverse=True, return_counts=True)
        if counts.max() > _MOST_TIED * len(cells):
            continue
        rank = (rank - rank.mean()) / rank.std()
        if all(abs(rank @ other) < _MOST_CORRELATED * len(rank) for other in ranks):
            columns.append(column)
            ranks.append(rank)
        if len(columns) == _MOST_COLUMNS:
            break
    return np.array(columns, int)
