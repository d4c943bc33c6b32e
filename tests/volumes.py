"""Small synthetic volumes whose true outlines are known."""

import nibabel
import numpy as np
from scipy import ndimage

from cadgui.imaging.image import Image

VOXEL_MM = (2.0, 0.8, 0.8)
SHAPE = (24, 72, 80)


def ellipsoid(centre=(11, 40, 30), radii_mm=(12, 10, 14)):
    axes = np.ogrid[tuple(slice(size) for size in SHAPE)]
    parts = zip(axes, centre, VOXEL_MM, radii_mm, strict=True)
    return sum(((axis - at) * mm / radius) ** 2 for axis, at, mm, radius in parts) <= 1


def scan(mask, inside=40, around=-850, noise=20, modality="CT"):
    values = ndimage.gaussian_filter(np.where(mask, inside, around).astype(float), (0.3, 0.7, 0.7))
    values += np.random.default_rng(0).normal(0, noise, SHAPE)
    return Image(values.astype(np.int16), "HU" if modality == "CT" else "grey", VOXEL_MM, modality)


def write_volume(path, values):
    affine = np.diag([-VOXEL_MM[2], -VOXEL_MM[1], VOXEL_MM[0], 1])
    affine[:3, 3] = 40, 25, -310
    nibabel.save(nibabel.Nifti1Image(values.T.astype(np.int16), affine), path)
    return path


def read_volume(path):
    return np.asarray(nibabel.load(path).dataobj).T


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())
