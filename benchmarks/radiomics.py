"""The ibsi recipes beside pictologics, and pyradiomics' parameter files beside pyradiomics."""

import csv
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.inputs import lesions
from benchmarks.measuring import Setup, timed
from benchmarks.peers.environments import peer_python, run_peer
from benchmarks.rows import Comparison
from cadgui.data.loading import load_case
from cadgui.data.sources import read_cases
from cadgui.features.extraction import extract, feature_names
from cadgui.features.pyradiomics.names import CLASSES
from cadgui.files import write_csv
from cadgui.imaging.voxels import voxel_size

# IBSI's identifiers, with which pictologics' names end. It merges directions where we average
# them, and takes the nearest rank where we interpolate a percentile, so those are left out.
SHARED = {
    "shape_area_px": "YEKZ", "shape_elongation": "Q3CK", "stat_mean": "Q4LE", "stat_var": "ECT3",
    "stat_skew": "KE2A", "stat_kurt": "IPH6", "stat_mad": "4FUA", "stat_rms": "5ZWQ",
    "ih_entropy": "TLU2", "ih_uniformity": "BJ5W", "ih_max_grad": "12CE", "rlm_r_perc": "9ZK5",
    "szm_sze": "P001", "szm_lzhge": "J17V", "szm_zs_entr": "GU8N", "ngt_coarseness": "QCDE",
    "ngt_busyness": "NQ30", "ngt_complexity": "HDEZ", "ngl_lde": "SODN", "ngl_dc_entr": "FCBV",
}  # fmt: skip
SHARED_IN_3D = {name: code for name, code in SHARED.items() if not name.startswith("shape")} | {
    "morph_vol_approx": "YEKZ", "morph_diam": "L0JK", "morph_com": "KLMA",
    "morph_pca_flatness": "N17B", "dzm_sde": "0GBI", "dzm_zd_entr": "GBDU",
}  # fmt: skip
VOLUMES = "lidc-nodules", "sarcoma"
# The settings of pyradiomics' examples/exampleSettings/exampleCT.yaml.
EXAMPLE_CT = {
    "imageType": {"Original": {}, "LoG": {"sigma": [1.0, 2.0, 3.0, 4.0, 5.0]}, "Wavelet": {}},
    "featureClass": {name: [] for name in ("shape", "firstorder", "glrlm", "glszm", "gldm")}
    | {"glcm": [name for name in CLASSES["glcm"] if name not in ("MCC", "SumAverage")]},
    "setting": {"resampledPixelSpacing": [1, 1, 1], "padDistance": 10, "voxelArrayShift": 1000},
}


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
        found["seconds"].min() / len(opened),
        speed_up=2,
        agreement=float(np.isclose(ours, theirs, rtol=1e-6).mean()),
        note=f"{len(passes[0][1][0])} features against {len(codes)}; {len(SHARED)} compared",
    )


def ibsi_3d(setup: Setup) -> Iterator[Comparison]:
    """By processor time, in turns with the peer. It needs the public data."""
    os.environ["PICTOLOGICS_DISABLE_WARMUP"] = "1"
    return (_in_turns(setup, setup.data / name) for name in VOLUMES if setup.data)


def _in_turns(setup: Setup, folder: Path) -> Comparison:
    cases = [load_case(case) for case in read_cases(folder / "cases.csv").cases]
    passes, rows = [], []

    def our_turn() -> None:
        start = time.process_time()
        rows[:] = [extract(case.image, case.mask, "ibsi-3d") for case in cases]
        passes.append(time.process_time() - start)

    arrays = {f"image{i}": case.image.values for i, case in enumerate(cases)}
    arrays |= {f"mask{i}": case.mask for i, case in enumerate(cases)}
    spacings = [voxel_size(case.image) for case in cases]
    found = run_peer("pictologics", setup, our_turn, spacings=spacings, **arrays)
    codes = [feature.rpartition("_")[2] for feature in found["names"]]
    theirs = found["values"][:, [codes.index(code) for code in SHARED_IN_3D.values()]]
    ours = [[row[feature] for feature in SHARED_IN_3D] for row in rows]
    return Comparison(
        f"ibsi-3d recipe, a region of {folder.name}",
        float(np.median(passes[1:])) / len(cases),
        "pictologics",
        float(np.median(found["seconds"][1:])) / len(cases),
        speed_up=2,
        agreement=float(np.isclose(ours, theirs, rtol=1e-6).mean()),
        note=f"{len(rows[0])} features against {len(codes)}; {len(SHARED_IN_3D)} compared",
    )


def parameter_files(setup: Setup) -> Iterator[Comparison]:
    """Whole commands, by processor time. It needs the public data."""
    file, ours, theirs = (setup.folder / name for name in ("ct.yaml", "ours.csv", "theirs.csv"))
    file.write_text(json.dumps(EXAMPLE_CT))
    names = feature_names(file)  # This also compiles.
    for name in VOLUMES if setup.data else ():
        manifest = (setup.data / name / "cases.csv").resolve()
        cases, batch = read_cases(manifest).cases, setup.folder / "batch.csv"
        write_csv(batch, [{"Image": str(case.path), "Mask": str(case.mask)} for case in cases])
        theirs.unlink(missing_ok=True)
        command = "-m", "cadgui", "extract", manifest, "--recipe", file, "--out", ours
        seconds = _processor_seconds(sys.executable, *command)
        peer = peer_python("pyradiomics", setup).with_name("pyradiomics")
        peer_seconds = _processor_seconds(peer, batch, "-p", file, "-f", "csv", "-o", theirs)
        values = [_columns(path, names) for path in (ours, theirs)]
        close = np.isclose(*values, rtol=0.01, atol=0)[np.isfinite(values[1])]
        yield Comparison(
            f"`cadgui extract` with exampleCT, {name}",
            seconds,
            "pyradiomics",
            peer_seconds,
            speed_up=5,
            note=f"{len(cases)} cases; {close.mean():.2%} of {close.size:,} values within 1%",
        )


def _processor_seconds(*command: str | Path) -> float:
    before = os.times()
    subprocess.run(command, check=True, capture_output=True)
    after = os.times()
    seconds = sum(after[2:4]) - sum(before[2:4])
    return seconds or after.elapsed - before.elapsed  # Windows does not count children's time.


def _columns(path: Path, names: list[str]) -> np.ndarray:
    with path.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    return np.array([[row.get(name) or "nan" for name in names] for row in rows], float)
