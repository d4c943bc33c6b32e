"""Synthetic cases. Run with pyradiomics 3.0.1 installed, this writes its values for them."""

import json
from pathlib import Path

import numpy as np

VALUES = Path(__file__).with_suffix(".json")
SPACING = (2.5, 0.625, 0.78125)  # On a 1 mm grid, each puts samples halfway between voxels.
ORIGIN = (-264.26, 37.125, 30.1125)
FEW = {"firstorder": ["Mean", "Variance"], "glcm": ["Contrast"], "glrlm": ["RunEntropy"]}
SIZED = {"shape": ["MeshVolume", "VoxelVolume", "Compactness1"]} | FEW
CURVES = {name: {} for name in ("Square", "SquareRoot", "Logarithm", "Exponential", "Gradient")}


def file(features, types=None, **setting):
    types = {"Original": {}} | (types or {})
    return {"imageType": types, "featureClass": features, "setting": setting}


# The kind of input, and the parameter file.
CASES = {
    "defaults": ("int16", {"setting": {"voxelArrayShift": 1000}}),
    "scattered": ("scattered", {"setting": {"binWidth": 60}}),
    "one level": ("float32", {"setting": {"binWidth": 5000}}),
    "filters": ("int16", file(SIZED, {"LoG": {"sigma": [1, 2.5, 40.0]}, "Wavelet": {}})),
    "spline": (
        "int16",
        file(SIZED, {"LoG": {"sigma": [2.0]}, "Wavelet": {}}, resampledPixelSpacing=[1, 1, 1]),
    ),
    "normalised": (
        "float32",
        file(
            SIZED,
            normalize=True,
            normalizeScale=100,
            removeOutliers=2,
            resampledPixelSpacing=[1.5, 1, 0],
            interpolator="sitkLinear",
            binCount=16,
            resegmentRange=[-1, 2],
            resegmentMode="sigma",
            resegmentShape=True,
        ),
    ),
    "nearest": (
        "float32",
        file(
            SIZED,
            resampledPixelSpacing=[1, 1, 1],
            interpolator="sitkNearestNeighbor",
            resegmentRange=[0.5],
            resegmentMode="relative",
        ),
    ),
    "curves": ("int16", file(FEW, CURVES | {"Original": {"binWidth": 7}}, preCrop=True)),
    "by slice": (
        "float32",
        file(
            FEW | {"glszm": ["ZoneEntropy"], "gldm": ["DependenceEntropy"], "ngtdm": ["Strength"]},
            {"Wavelet": {"wavelet": "db2", "start_level": 1, "level": 2}},
            force2D=True,
            force2Ddimension=1,
            resegmentRange=[400, 600],
        ),
    ),
    "picture": (
        "picture",
        file(
            {"shape2D": []} | FEW,
            {"LoG": {"sigma": [1.0]}, "Wavelet": {"wavelet": "haar"}},
            resampledPixelSpacing=[0.5, 0.5],
        ),
    ),
    "picture by slice": ("picture", file(FEW, {"Wavelet": {}}, force2D=True)),
    "slice": (
        "slice",
        file({"shape2D": []} | FEW, {"Wavelet": {}}, force2D=True, resampledPixelSpacing=[1, 1, 1]),
    ),
}


def synthetic(kind):
    """Values and a mask: of (frames, rows, columns), or for a picture of (rows, columns)."""
    random = np.random.RandomState(0)
    z, y, x = np.ogrid[-4:5, -16:17, -15:15]
    values = 500 + 90 * np.sin(x / 3 + z) * np.cos(y / 4) + random.normal(0, 30, (9, 33, 30))
    mask = (z / 3.2) ** 2 + ((y - x / 3) / 9) ** 2 + ((x - 7) / 8) ** 2 < 1
    if kind == "scattered":
        mask &= random.rand(*mask.shape) < 0.15
        mask[:4] = mask[5] = mask[7:] = False
    part = {"picture": 4, "slice": slice(4, 5)}.get(kind, slice(None))
    return values[part].astype("float32" if kind == "float32" else "int16"), mask[part]


if __name__ == "__main__":
    import SimpleITK
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    def itk_image(array):
        image = SimpleITK.GetImageFromArray(array)
        image.SetSpacing(SPACING[::-1][: array.ndim])
        image.SetOrigin(ORIGIN[::-1][: array.ndim])
        return image

    lines = []
    for name, (kind, parameters) in CASES.items():
        values, mask = synthetic(kind)
        extractor = RadiomicsFeatureExtractor(parameters, additionalInfo=False)
        found = extractor.execute(itk_image(values), itk_image(mask.astype(np.uint8)))
        rounded = {column: float(f"{float(value):.7g}") for column, value in found.items()}
        lines.append(f"{json.dumps(name)}: {json.dumps(rounded)}")
    VALUES.write_text("{\n" + ",\n".join(lines) + "\n}\n")
