"""What the names of folders evidently say, where a reader opens images and states no roles."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path

from cadgui.data.cases import Case
from cadgui.data.folders.reading import FEWEST_PATIENTS, with_labels
from cadgui.data.roles import Roles, order_classes
from cadgui.errors import InputError
from cadgui.imaging.scanning import ScannedImage

_Names = dict[tuple[Path, ...], str]
"""By an image's files."""


def read_folder_names(
    images: Sequence[ScannedImage], opened: Sequence[Path]
) -> tuple[_Names, _Names]:
    """Return each image's class, which may be empty, and the folders that could be patients'."""
    siblings: dict[Path, set[str]] = {}
    below: dict[Path, list[ScannedImage]] = {}
    for image in images:
        for folder in image.path.parents[:2]:  # Within its class, each patient may have a folder.
            siblings.setdefault(folder.parent, set()).add(folder.name)
        for folder in image.files[0].parents:
            below.setdefault(folder, []).append(image)
    labelled = {parent for parent, names in siblings.items() if _are_classes(names - {""})}
    labels = {
        image.files: next((it.name for it in image.path.parents[:2] if it.parent in labelled), "")
        for image in images
    }
    # The classes' folders may have been opened themselves, or within a folder of data sets.
    roots = [*sorted(labelled), *(path for path in opened if path.parent not in labelled)]
    groups: _Names = {}
    for root in filter(below.__contains__, dict.fromkeys(roots)):
        # A series that has a folder to itself is that folder.
        paths = (it.files[0] if below[it.files[0].parent][1:] else it.path for it in below[root])
        cases = with_labels([Case(str(path), path) for path in paths], Roles(), root).cases
        names = [it.patient for it in cases] if root in labelled else _first_of_many(cases)
        for image, name in zip(below[root], names, strict=True):
            if name and (root in labelled or not labels[image.files]):
                groups.setdefault(image.files, name)
    return labels, groups


def _first_of_many(cases: Sequence[Case]) -> list[str]:
    """Outside a class, patients are the first level that has many folders."""
    levels = [it.label for it in cases], [it.patient for it in cases]
    return next((it for it in levels if len(set(it)) >= FEWEST_PATIENTS), [""] * len(cases))


def _are_classes(names: set[str]) -> bool:
    """Whether one of them, beside another, is plainly the positive class."""
    if len(names) <= 5 and not any(map(str.isdigit, names)):
        for pair in combinations(names, 2):
            with suppress(InputError):
                return bool(order_classes(pair, None))
    return False
