"""Reading regions from mask files onto an image's pixel grid, and writing them."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image

from cadgui.arrays import Array, Mask
from cadgui.errors import InputError
from cadgui.files import replacing
from cadgui.formats import errors_about, identify
from cadgui.imaging.geometry import place_volume
from cadgui.imaging.image import Image
from cadgui.imaging.mask_pictures import labels_of
from cadgui.imaging.pictures import ORIENTATION_TAG, read_samples, upright
from cadgui.imaging.reading import read_image


class NamedMasks(Mapping[str, Mask]):
    """A file's regions, each (frames, rows, columns). One is built only when it is asked for."""

    def __init__(self, path: Path, builders: Mapping[str, Callable[[], Mask]]) -> None:
        self._path, self._builders = path, builders

    def __getitem__(self, name: str) -> Mask:
        build = self._builders[name]
        with errors_about(self._path):
            return build()

    def __iter__(self) -> Iterator[str]:
        return iter(self._builders)

    def __len__(self) -> int:
        return len(self._builders)

    def find(self, region: str) -> str:
        """The name of the only region, or of the one with this name or number."""
        # A `region` such as "left" describes a plain mask, whose only region is named by a number.
        any_will_do = not region or (not region.isdigit() and "".join(self).isdigit())
        names = [name for name in self if any_will_do or name.casefold() == region.casefold()]
        if len(names) == 1:
            return names[0]
        problem = f"no region {region!r}" if region else "several regions"
        choices = ", ".join(self)[:300]
        with errors_about(self._path):
            raise InputError(
                f"It has {problem}. Name one in a manifest's `region` column: {choices}."
            )


def read_masks(path: Path, image: Image, frame: int | None = None) -> NamedMasks:
    """Every region in a picture, label map, SEG or RTSTRUCT. Labels are named by their numbers.

    `frame` says where a flat picture belongs in an image of several frames.
    """
    path = Path(path)
    with errors_about(path):
        kind = identify(path)
        if kind == "dicom":
            from cadgui.imaging.dicom.outlines import read_outlines

            if (outlines := read_outlines(path, image)) is not None:
                return NamedMasks(path, outlines)
        samples, planes = _samples(path, kind, image)
        labels, numbers = labels_of(samples, outlined_in_place=path in image.header.files)
        if planes is None or image.header.planes is None:
            _check_same_grid(labels.shape, image, frame)
            place = partial(_place_by_index, image=image, frame=frame)
        else:
            place = partial(place_volume, image=image, planes=planes)

    def build(number: int) -> Mask:
        return place(labels == number)

    return NamedMasks(path, {str(number): partial(build, number) for number in numbers})


def read_mask(path: Path, image: Image, region: str = "", frame: int | None = None) -> Mask:
    """(frames, rows, columns): the file's only region, or the one with this name or number."""
    masks = read_masks(path, image, frame)
    return masks[masks.find(region)] if masks else np.zeros(image.shape, bool)


def write_mask(path: Path, mask: Mask) -> None:
    """Save a (rows, columns) mask as a PNG of 0 and 255, tagged as upright."""
    exif = PIL.Image.Exif()
    exif[ORIENTATION_TAG] = 1
    with replacing(path) as draft:
        PIL.Image.fromarray(mask.astype(bool) * np.uint8(255)).save(draft, "PNG", exif=exif)


def _samples(path: Path, kind: str, image: Image) -> tuple[Array, Array | None]:
    """(frames, rows, columns[, channels]) samples, and their planes where the file has any."""
    if kind == "picture":
        samples, orientation = read_samples(path, as_mask=True)
        samples = samples[None]
    elif kind == "tiff":
        from cadgui.imaging.tiff import read_tiff_samples

        samples, orientation = read_tiff_samples(path)
    else:
        volume = read_image(path)
        return volume.values, volume.header.planes
    turn = image.header.exif_orientation
    if orientation is not None or turn not in range(2, 9):
        return samples, None
    turned = np.stack([upright(plane, turn) for plane in samples])
    if turned.shape == samples.shape:
        raise InputError(
            "Its image is turned by an EXIF tag and it has none, so it could fit either way. "
            "Save the image upright, without the tag."
        )
    return (turned if turned.shape[1:3] == image.shape[1:] else samples), None


def _check_same_grid(shape: tuple[int, ...], image: Image, frame: int | None) -> None:
    if shape[1:] != image.shape[1:]:
        raise InputError(
            f"The mask is {shape[2]} x {shape[1]} pixels, but its image is {image.shape[2]} x "
            f"{image.shape[1]}. Draw it on that grid."
        )
    if shape[0] == 1 and image.shape[0] > 1:
        if frame is None:
            raise InputError(f"Its image has {image.shape[0]} frames. Give the mask's `frame`.")
    elif shape[0] != image.shape[0] or (len(set(image.header.files)) > 1):
        raise InputError(
            f"Nothing says where its {shape[0]} slices lie among the image's {image.shape[0]}. "
            "Save it as NIfTI or DICOM SEG, with the image's geometry."
        )


def _place_by_index(mask: Mask, image: Image, frame: int | None) -> Mask:
    if mask.shape == image.shape:
        return mask
    placed = np.zeros(image.shape, bool)
    placed[frame] = mask[0]
    return placed
