"""Measure the 3D outliners: python -m models.training.lung.measure DATA [nodules] [others]"""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from cadgui.arrays import Mask
from cadgui.data.cases import Case
from cadgui.data.loading import load_case
from cadgui.data.sources import read_cases
from cadgui.imaging.image import Image
from cadgui.segment.volume.growing import grow
from cadgui.segment.volume.nodule import NETWORK
from models.training.folds import networks_without
from models.training.lung.nodules import Nodule, box_on, click_on, padded, read_nodules

ORGANS = {1: "spleen", 5: "liver", 6: "stomach", 7: "pancreas", 52: "aorta", 63: "vena cava"}


def dice(found: Mask, truth: Mask) -> float:
    return 2 * np.count_nonzero(found & truth) / (found.sum() + truth.sum())


def from_gesture(image: Image, truth: Mask, rng: np.random.Generator, click: bool = False) -> Mask:
    """The outline from one box or click on the largest slice."""
    frame = int(truth.sum(axis=(1, 2)).argmax())
    if click:
        return grow(image, frame, None, [(frame, *click_on(truth[frame], rng), True)])
    return grow(image, frame, box_on(truth[frame], rng))


def held_out(nodule: Nodule, rng: np.random.Generator, click: bool = False) -> Mask:
    with networks_without(nodule.fold, (NETWORK.stem,)):
        return from_gesture(nodule.image, nodule.mask, rng, click)


def repeated(nodule: Nodule) -> Nodule:
    """Its end slices again and again: nothing then shows where a cut-off nodule ends."""
    sides = (4, 7), (0, 0), (0, 0)
    values = np.pad(nodule.values, sides, "edge")
    return replace(nodule, values=values, mask=np.pad(nodule.mask, sides))


def measure_nodules(data: Path) -> None:
    nodules, rng = read_nodules(data), np.random.default_rng(1)
    ends_inside = np.array([not it.areas[[0, -1]].any() for it in nodules])
    for name, click, pad in (
        ("box", False, lambda it: padded(it, nodules, rng)),
        ("click", True, lambda it: padded(it, nodules, rng)),
        ("box, end slices repeated", False, repeated),
    ):
        scores, seconds = [], []
        for nodule in map(pad, nodules):
            started = time.process_time()
            found = held_out(nodule, rng, click)
            seconds.append(time.process_time() - started)
            scores.append(dice(found, nodule.mask))
        print(
            f"{name}: Dice {np.mean(scores):.3f}, and {np.mean(scores, where=ends_inside):.3f} for "
            f"the {ends_inside.sum()} that end inside their crop. CPU time "
            f"{1000 * np.median(seconds):.0f} ms, at most {1000 * max(seconds[1:]):.0f} ms."
        )


def other_regions(data: Path) -> Iterator[tuple[str, Case]]:
    for case in read_cases(data / "sarcoma" / "cases.csv").cases:
        yield case.path.name, case
    series, labels = data / "ct" / "abdomen-series", data / "ct" / "abdomen-labels.nii.gz"
    for label, name in ORGANS.items():
        yield name, Case(name, series, labels, region=str(label))


def measure_others(data: Path) -> None:
    for name, case in other_regions(data):
        loaded, rng = load_case(case), np.random.default_rng(1)
        assert loaded.mask is not None
        image, truth = loaded.image.replace(loaded.image.values), loaded.mask
        started = time.process_time()
        boxed = [dice(from_gesture(image, truth, rng), truth) for _ in range(5)]
        each = (time.process_time() - started) / 5
        clicked = [dice(from_gesture(image, truth, rng, True), truth) for _ in range(5)]
        print(f"{name}: box {np.mean(boxed):.2f}, click {np.mean(clicked):.2f}, {each:.2f} s")


if __name__ == "__main__":
    for part in sys.argv[2:] or ["nodules", "others"]:
        {"nodules": measure_nodules, "others": measure_others}[part](Path(sys.argv[1]))
