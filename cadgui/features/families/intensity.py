"""First-order statistics, as IBSI defines them: population variance and excess kurtosis."""

import numpy as np

from cadgui.arrays import Array
from cadgui.features.families.formulas import entropy, named, ratio
from cadgui.features.region import Region

_PERCENTILES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])


def intensity(region: Region) -> dict[str, float]:
    values, counts = region.tally
    energy = counts @ values**2
    features = statistics(values, counts) | {
        "energy": energy,
        "rms": (energy / counts.sum()) ** 0.5,
    }
    return named("stat", features, features.values())


def smoothness(region: Region) -> dict[str, float]:
    variance = float(region.values.var())
    return {"stat_sd": variance**0.5, "stat_smoothness": 1 - 1 / (1 + variance / 255**2)}


def histogram(region: Region) -> dict[str, float]:
    values, occurrences = region.tally
    counts = np.bincount(region.discretise(values), occurrences)[1:]
    levels = np.arange(1.0, len(counts) + 1)
    p = counts / counts.sum()
    inner = (counts[2:] - counts[:-2]) / 2
    gradient = np.concatenate([counts[1:2] - counts[0], inner, counts[-1:] - counts[-2]])
    first = (counts > 0).argmax()  # Bins may start below the region's minimum.
    features = statistics(levels[first:], counts[first:]) | {
        "mode": counts.argmax() + 1,
        "entropy": entropy(p),
        "uniformity": p @ p,
        "max_grad": gradient.max(),
        "max_grad_g": gradient.argmax() + 1,
        "min_grad": gradient.min(),
        "min_grad_g": gradient.argmin() + 1,
    }
    return named("ih", features, features.values())


def statistics(values: Array, counts: Array) -> dict[str, float]:
    """Of ascending `values`, each occurring `counts` times."""
    p = counts / counts.sum()
    mean = p @ values
    centred = values - mean
    squares = centred * centred
    variance = p @ squares
    p10, p25, median, p75, p90 = _percentiles(values, counts)
    middle = p * ((values >= p10) & (values <= p90))
    middle /= middle.sum() or np.nan  # Two values have none between those percentiles.
    return {
        "mean": mean,
        "var": variance,
        "skew": ratio(p @ (squares * centred), variance**1.5, 0),
        "kurt": ratio(p @ (squares * squares), variance**2, 3) - 3,
        "median": median,
        "min": values[0],
        "p10": p10,
        "p90": p90,
        "max": values[-1],
        "iqr": p75 - p25,
        "range": values[-1] - values[0],
        "mad": p @ abs(centred),
        "rmad": middle @ abs(values - middle @ values),
        "medad": p @ abs(values - median),
        "cov": ratio(variance**0.5, mean),
        "qcod": ratio(p75 - p25, p75 + p25),
    }


def _percentiles(values: Array, counts: Array) -> list[float]:
    """Interpolated linearly between ranks, as `numpy.percentile` does."""
    ends = counts.cumsum()
    fraction, rank = np.modf(_PERCENTILES * (ends[-1] - 1))
    below = values[ends.searchsorted(rank, "right")]
    above = values[ends.searchsorted(rank + (fraction > 0), "right")]
    return (below + fraction * (above - below)).tolist()
