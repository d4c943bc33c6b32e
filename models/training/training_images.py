"""Rebuild `training-images.npz`: python -m models.training.training_images DATA"""

import sys
from pathlib import Path

import numpy as np

from cadgui.model.training_cases import NETWORK_IMAGES, TrainingCases, image_hash
from models.training.examples.scans import read_masses, read_normals, read_scans


def main(data: Path) -> None:
    sets = {"usnet": read_scans(data) + read_normals(data), "mgnet": read_masses(data)}
    arrays = {}
    for family, scans in sets.items():
        hashes = np.array([image_hash(scan.image) for scan in scans])
        known = TrainingCases().with_images(hashes, np.array([s.row["patient"] for s in scans]))
        arrays |= {family: known.image_hashes, f"{family} bits": known.image_tolerance}
    np.savez(NETWORK_IMAGES, **arrays)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
