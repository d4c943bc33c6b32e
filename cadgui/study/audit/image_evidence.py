"""What the audit learns from a list of images."""

from collections import Counter

import numpy as np

from cadgui.arrays import Array
from cadgui.data.batch import each_case
from cadgui.data.case_cache import cached
from cadgui.data.cases import Case
from cadgui.paths import cache_folder, code_stamp
from cadgui.progress import ProgressCallback
from cadgui.study.audit.evidence import AuditEvidence
from cadgui.study.audit.glance import glance
from cadgui.study.audit.links import by_key, merged
from cadgui.study.audit.shortcuts import dates_in_order, suspect_columns
from cadgui.study.audit.similar_images import same_scenes, signatures
from cadgui.study.audit.slices import consecutive_slices


def image_evidence(
    cases: list[Case], labels: Array, report: ProgressCallback
) -> AuditEvidence | None:
    """None if no case can be read."""
    cache = cache_folder() / "audit" / code_stamp("imaging", "data", "study/audit")
    outcomes = each_case(
        lambda case: cached(case, cache, "", lambda _: glance(case)),
        cases,
        "Checking images",
        report,
    )
    glances = {row: outcome for row, outcome in enumerate(outcomes) if isinstance(outcome, dict)}
    if not glances:
        return None
    rows = np.array(list(glances))
    cases, labels = [cases[row] for row in rows], labels[rows]
    seen = {name: np.array([g[name] for g in glances.values()]) for name in glances[rows[0]]}
    identical, looks = by_key(seen["digest"]), signatures(seen["thumbnail"])
    columns = {name: [case.columns.get(name, "") for case in cases] for name in cases[0].columns}
    return AuditEvidence(
        rows=rows,
        identical=identical,
        similar=merged(identical, same_scenes(seen["thumbnail"], labels, report)),
        copies=_copies(cases, seen["digest"], seen["outline"]),
        looks=looks,
        kinship={
            "come from one file": by_key((case.image, case.series) for case in cases),
            "share a patient or study in their DICOM headers": merged(
                _by_header(seen["patient"]), _by_header(seen["study"])
            ),
            "look like consecutive slices of a scan": consecutive_slices(looks, labels),
        },
        suspects={
            "the image's size": seen["shape"],
            "the file's type": seen["file_type"],
            "the date in the file": dates_in_order(seen["date"].tolist()),
            "the scanner": seen["scanner"],
            "the background at the image's edge": seen["background"],
        }
        | suspect_columns(columns),
    )


def _copies(cases: list[Case], digests: Array, outlines: Array) -> Array:
    """Rows on one frame of one file, but for an outline that is listed again."""
    listed: Counter[object] = Counter()
    keys = []
    for case, digest, outline in zip(cases, digests, outlines, strict=True):
        frame = case.image, case.series, digest
        listed[frame, outline] += 1
        keys.append((frame, listed[frame, outline]))
    return by_key(keys)


def _by_header(values: Array) -> Array:
    """A value that most cases share is an anonymiser's placeholder."""
    counts = Counter(values)
    return by_key(value if 2 * counts[value] <= len(values) else "" for value in values)
