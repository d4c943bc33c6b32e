"""First-order statistics, as IBSI defines them: population variance and excess kurtosis."""

import numpy as np

from cadgui.arrays import Array
from cadgui.features.families.compiling import kernel
from cadgui.features.families.formulas import entropy, named, ratio
from cadgui.features.region import Region

_PERCENTILES = (0.1, 0.25, 0.5, 0.75, 0.9)


def intensity(region: Region) -> dict[str, float]:
    values, counts = region.tally
    energy = counts @ values**2
    features = statistics(values, counts) | {
        "energy": energy,
        "rms": (energy / region.values.size) ** 0.5,
    }
    return named("stat", features, features.values())


def smoothness(region: Region) -> dict[str, float]:
    variance = float(region.values.var())
    return {"stat_sd": variance**0.5, "stat_smoothness": 1 - 1 / (1 + variance / 255**2)}


def histogram(region: Region) -> dict[str, float]:
    values, occurrences = region.tally
    counts = np.bincount(region.discretise(values), occurrences)[1:]
    levels = np.arange(1.0, len(counts) + 1)
    p = counts / region.values.size
    gradient = _gradient(counts)
    rise, fall = int(gradient.argmax()), int(gradient.argmin())
    first = (counts > 0).argmax()  # Bins may start below the region's minimum.
    features = statistics(levels[first:], counts[first:]) | {
        "mode": counts.argmax() + 1,
        "entropy": entropy(p),
        "uniformity": p @ p,
        "max_grad": gradient[rise],
        "max_grad_g": rise + 1,
        "min_grad": gradient[fall],
        "min_grad_g": fall + 1,
    }
    return named("ih", features, features.values())


def _gradient(counts: Array) -> Array:
    """As `numpy.gradient`, in a fifth of its time."""
    gradient = np.empty(len(counts))
    gradient[1:-1] = (counts[2:] - counts[:-2]) / 2
    gradient[0], gradient[-1] = counts[1] - counts[0], counts[-1] - counts[-2]
    return gradient


def statistics(values: Array, counts: Array) -> dict[str, float]:
    """Of ascending `values`, each occurring `counts` times."""
    total = counts.sum()
    p = counts / total
    mean = float(p @ values)
    percentiles, terms, middle = _spread(values, np.asarray(counts, float), p, float(total), mean)
    p10, p25, median, p75, p90 = percentiles.tolist()
    variance, third, fourth, from_mean, from_median = np.vecdot(p, terms).tolist()
    middle /= middle.sum() or np.nan  # Two values have none between those percentiles.
    return {
        "mean": mean,
        "var": variance,
        "skew": ratio(third, variance**1.5, 0),
        "kurt": ratio(fourth, variance**2, 3) - 3,
        "median": median,
        "min": values[0],
        "p10": p10,
        "p90": p90,
        "max": values[-1],
        "iqr": p75 - p25,
        "range": values[-1] - values[0],
        "mad": from_mean,
        "rmad": middle @ abs(values - middle @ values),
        "medad": from_median,
        "cov": ratio(variance**0.5, mean),
        "qcod": ratio(p75 - p25, p75 + p25),
    }


@kernel
def _spread(
    values: Array, counts: Array, p: Array, total: float, mean: float
) -> tuple[Array, Array, Array]:
    """The percentiles, each value's terms of five means, and `p` between the outer percentiles."""
    percentiles, at, passed = np.empty(5), 0, counts[0]
    for i in range(5):  # Interpolated linearly between ranks, as `numpy.percentile` does.
        rank = _PERCENTILES[i] * (total - 1)
        while passed <= int(rank):
            at += 1
            passed += counts[at]
        above = at + (rank > int(rank) and passed == int(rank) + 1)
        while not counts[above]:
            above += 1
        percentiles[i] = values[at] + (rank - int(rank)) * (values[above] - values[at])
    terms, middle = np.empty((5, len(values))), np.empty(len(values))
    for i in range(len(values)):
        centred = values[i] - mean
        square = centred * centred
        terms[0, i], terms[1, i], terms[2, i] = square, square * centred, square * square
        terms[3, i], terms[4, i] = abs(centred), abs(values[i] - percentiles[2])
        middle[i] = p[i] * (percentiles[0] <= values[i] <= percentiles[4])
    return percentiles, terms, middle
