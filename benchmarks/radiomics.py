"""The ibsi recipe on outlined ultrasound lesions, beside pictologics."""

import os
from collections.abc import Iterator

import numpy as np

from benchmarks.inputs import lesions
from benchmarks.measuring import Setup, timed
from benchmarks.peers.environments import run_peer
from benchmarks.rows import Comparison
from cadgui.data.loading import load_case
from cadgui.data.sources import read_cases
from cadgui.features.extraction import extract

# IBSI's identifiers, with which pictologics' names end. It merges directions where we average
# them, and takes the nearest rank where we interpolate a percentile, so those are left out.
SHARED = {
    "shape_area_px": "YEKZ", "shape_elongation": "Q3CK", "stat_mean": "Q4LE", "stat_var": "ECT3",
    "stat_skew": "KE2A", "stat_kurt": "IPH6", "stat_mad": "4FUA", "stat_rms": "5ZWQ",
    "ih_entropy": "TLU2", "ih_uniformity": "BJ5W", "ih_max_grad": "12CE", "rlm_r_perc": "9ZK5",
    "szm_sze": "P001", "szm_lzhge": "J17V", "szm_zs_entr": "GU8N", "ngt_coarseness": "QCDE",
    "ngt_busyness": "NQ30", "ngt_complexity": "HDEZ", "ngl_lde": "SODN", "ngl_dc_entr": "FCBV",
}  # fmt: skip


def ibsi(setup: Setup) -> Iterator[Comparison]:
    name, manifest = lesions(setup)
    data = read_cases(manifest)
    opened = [
        (i, mask)
        for i, mask in (load_case(case).on_frame() for case in data.cases)
        if mask is not None and mask.any()
    ]
    passes = [timed(lambda: [extract(*case, "ibsi") for case in opened]) for _ in range(3)]
    ours = [[row[feature] for feature in SHARED] for row in passes[0][1]]

    arrays = {f"image{i}": image.pixels for i, (image, _) in enumerate(opened)}
    arrays |= {f"mask{i}": mask for i, (_, mask) in enumerate(opened)}
    os.environ["PICTOLOGICS_DISABLE_WARMUP"] = "1"  # it would compile much that is not used here
    found = run_peer("pictologics", setup, **arrays)
    codes = [feature.rpartition("_")[2] for feature in found["names"]]
    theirs = found["values"][:, [codes.index(code) for code in SHARED.values()]]
    yield Comparison(
        f"ibsi recipe, a lesion of {name}",
        min(seconds for seconds, _ in passes) / len(opened),
        "pictologics",
        float(found["seconds"]) / len(opened),
        speed_up=2,
        agreement=float(np.isclose(ours, theirs, rtol=1e-6).mean()),
        note=f"{len(passes[0][1][0])} features against {len(codes)}; {len(SHARED)} compared",
    )
