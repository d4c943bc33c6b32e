"""pictologics on the families of the ibsi or ibsi-3d recipe, by its own pipeline, with 32 bins."""

import sys
import time
from typing import Any

import numpy as np
from pictologics import Image, RadiomicsPipeline

FAMILIES = ["morphology", "intensity", "histogram", "glcm", "glrlm", "glszm", "ngtdm", "ngldm"]

given = np.load(sys.argv[1])
is_3d = "spacings" in given
clock = time.process_time if is_3d else time.perf_counter

pipeline = RadiomicsPipeline()
pipeline.add_config(
    "ibsi",
    [
        {"step": "discretise", "params": {"method": "FBN", "n_bins": 32}},
        {"step": "extract_features", "params": {"families": FAMILIES + ["gldzm"] * is_3d}},
    ],
)


def volume(array: Any, case: int) -> Image:
    if is_3d:
        return Image(array.T.copy(), tuple(given["spacings"][case][::-1]), origin=(0.0, 0.0, 0.0))
    return Image(array[:, :, None], spacing=(1.0, 1.0, 1.0), origin=(0.0, 0.0, 0.0))


cases = [
    (volume(given[f"image{i}"].astype(float), i), volume(given[f"mask{i}"].astype(np.uint8), i))
    for i in range(len(given) // 2)
]
passes = []
for _ in range(6 if is_3d else 3):
    if is_3d:
        print(flush=True)
        input()
    start = clock()
    rows = [pipeline.run(image, mask, config_names=["ibsi"])["ibsi"] for image, mask in cases]
    passes.append(clock() - start)
np.savez(sys.argv[2], seconds=passes, names=list(rows[0].index), values=np.array(rows, float))
