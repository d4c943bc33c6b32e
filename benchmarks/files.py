"""Synthetic image files of any size and number."""

from itertools import cycle, product
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

from cadgui.arrays import Array
from cadgui.files import write_csv

MAMMOGRAM = 4096, 3328


def texture(rows: int, columns: int, seed: int = 0) -> Array:
    """Smooth blotches under a fine grain, from 0 to 1."""
    rng = np.random.default_rng(seed)
    blotches = cv2.resize(rng.random((12, 12), np.float32), (columns, rows))
    return 0.9 * blotches + 0.1 * rng.random((rows, columns), np.float32)


def write_cases(folder: Path, count: int) -> Path:
    """Distinct 256×256 pictures, far quicker to make than phantoms. Returns their manifest."""
    folder.mkdir()
    paths = [folder / f"{i}.png" for i in range(count)]
    for seed, path in enumerate(paths):
        write_picture(path, texture(256, 256, seed))
    return _write_manifest(paths, side=256, radius=45)


def write_mammogram_cases(folder: Path) -> Path:
    """Parts of a mammogram-sized texture, on which to train a model that suits the whole."""
    folder.mkdir()
    whole, corners = texture(*MAMMOGRAM), product(range(0, 3072, 512), repeat=2)
    paths = [
        write_dicom(folder / f"{y}-{x}.dcm", whole[y : y + 512, x : x + 512], "MG")
        for y, x in corners
    ]
    return _write_manifest(paths, side=512, radius=200)


def write_picture(path: Path, values: Array) -> None:
    cv2.imwrite(str(path), (255 * values).astype(np.uint8))


def write_dicom(path: Path, values: Array, modality: str, packed: bool = False) -> Path:
    """One 12-bit image. `packed` stores it as lossless JPEG 2000."""
    dataset = _dataset(values, modality)
    if packed:
        pixels = np.frombuffer(dataset.PixelData, np.uint16).reshape(values.shape)
        stream = imagecodecs.jpeg2k_encode(pixels, level=0, codecformat="j2k", bitspersample=12)
        dataset.PixelData = encapsulate([bytes(stream)])
        dataset.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
    dataset.save_as(path, enforce_file_format=True)
    return path


def write_series(folder: Path, slices: int, side: int = 256) -> Path:
    """A CT series of square slices."""
    folder.mkdir()
    dataset = _dataset(texture(side, side), "CT")
    dataset.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
    for i in range(slices):
        dataset.SOPInstanceUID = uid.generate_uid()
        dataset.InstanceNumber, dataset.ImagePositionPatient = i + 1, [0, 0, i]
        dataset.save_as(folder / f"{i}.dcm", enforce_file_format=True)
    return folder


def _dataset(values: Array, modality: str) -> Dataset:
    dataset = Dataset()
    dataset.SOPClassUID = (
        uid.CTImageStorage if modality == "CT" else uid.SecondaryCaptureImageStorage
    )
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID = uid.generate_uid(), uid.generate_uid()
    dataset.Modality, dataset.PixelSpacing = modality, [0.1, 0.1]
    dataset.set_pixel_data((4095 * values).astype(np.uint16), "MONOCHROME2", 12)
    return dataset


def _write_manifest(images: list[Path], side: int, radius: int) -> Path:
    """Two classes in turn, each case with the same central disc for a mask."""
    folder, labels = images[0].parent, cycle(["benign", "malignant"])
    write_picture(folder / "mask.png", np.hypot(*(np.indices((side, side)) - side / 2)) < radius)
    rows = ({"image": path.name, "mask": "mask.png", "label": next(labels)} for path in images)
    write_csv(folder / "cases.csv", rows)
    return folder / "cases.csv"
