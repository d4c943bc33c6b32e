"""Outlining a batch of cases, and writing their masks with a manifest."""

import re
from dataclasses import replace
from pathlib import Path

from cadgui.data.batch import each_case, status_of
from cadgui.data.cases import Case
from cadgui.data.loading import load_case
from cadgui.data.manifests import write_manifest
from cadgui.data.sources import read_cases
from cadgui.errors import InputError
from cadgui.imaging.masks import write_mask
from cadgui.progress import ProgressCallback, silent
from cadgui.segment.outline import outline
from cadgui.segment.refine import refine
from cadgui.segment.regions import default_region

MANIFEST = "cases.csv"


def segment(
    data: Path, folder: Path, refined: bool = False, report: ProgressCallback = silent
) -> list[dict[str, str]]:
    """Outline each box, and each thermogram's breasts. Returns each case's status and reason.

    A case with only a mask keeps it or, if `refined`, gets the lesion inside it.
    """
    cases = read_cases(data, report=report).cases
    sources = {path.resolve() for case in cases for path in (case.path, case.mask) if path}
    targets = {case.name: folder / _mask_name(n, case) for n, case in enumerate(cases, 1)}
    if any(path.resolve() in sources for path in targets.values()):
        raise InputError(f"{folder} holds the masks that are being read. Choose a new folder.")
    outcomes = each_case(
        lambda case: _outlined(case, targets[case.name], refined), cases, "Outlining", report
    )
    done = [
        outcome if isinstance(outcome, Case) else replace(case, mask=None)
        for case, outcome in zip(cases, outcomes, strict=True)
    ]
    statuses = list(map(status_of, outcomes))
    write_manifest(
        folder / MANIFEST,
        (
            replace(c, columns=(c.columns or {"image": c.name}) | s)
            for c, s in zip(done, statuses, strict=True)
        ),
    )
    return [{"case": case.name} | status for case, status in zip(cases, statuses, strict=True)]


def _outlined(case: Case, target: Path, refined: bool) -> Case:
    loaded = load_case(case)
    image, mask = loaded.on_frame()
    if case.box is not None:
        mask = outline(image, case.box)
    elif mask is not None:
        mask = refine(image, mask) if refined else mask
    else:
        mask = default_region(image)
    write_mask(target, mask)
    return replace(
        case, mask=target, region="", frame=loaded.frame if loaded.image.shape[0] > 1 else None
    )


def _mask_name(number: int, case: Case) -> str:
    stem = re.sub(r"[^\w-]+", "_", case.path.name.partition(".")[0])[:60]
    return f"{number:04}_{stem}_mask.png"
