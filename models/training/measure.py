"""The figures of docs/models.md that no card holds: python -m models.training.measure DATA"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from cadgui.arrays import Mask
from cadgui.imaging.image import Image
from cadgui.imaging.reading import read_image
from cadgui.imaging.roi import Roi
from cadgui.model.model import Model
from cadgui.model.storage import load_model
from cadgui.segment.outline import Outliner, outline
from cadgui.study.statistics.metrics import Predictions
from models.training.gestures import central_click, loose_box
from models.training.publishing import figures, in_words
from models.training.scans import read_scans, unseen_outliners

Scans = list[tuple[Image, Mask]]


def main(data: Path) -> None:
    ultrasound = read_scans(data / "breast-usg" / "cases.csv")
    pancreas = read_scans(data / "ct" / "pancreas-normal" / "cases.csv")
    elsewhere = [read_scans(data / "busi-sample" / label) for label in ("benign", "malignant")]
    busi = elsewhere[0] + elsewhere[1]
    print_dice("BrEaST", ultrasound, unseen_outliners(len(ultrasound)))
    print_dice("BUSI", busi, [None] * len(busi))
    print_dice("Pancreas-CT", pancreas, [None] * len(pancreas))
    print_dice("Pancreas-CT, the half that no setting saw", pancreas[1::2], [None] * 20)

    model, rng = load_model("breast-ultrasound"), np.random.default_rng(0)
    from_boxes = [[(i, outline(i, loose_box(m, rng))) for i, m in scans] for scans in elsewhere]
    print("BUSI, its own outlines:", _external(model, *elsewhere))
    print("BUSI, from boxes:", _external(model, *from_boxes))
    for name, scans in {"BrEaST": ultrasound, "BUSI": busi, **_unsuitable(data, pancreas)}.items():
        refused = sum(model.diagnose(*scan).status != "ok" for scan in scans)
        print(f"Refused, {name}: {refused} of {len(scans)}")


def print_dice(name: str, scans: Scans, outliners: Iterable[Outliner | None]) -> None:
    rng, rows = np.random.default_rng(0), []
    for (image, mask), outliner in zip(scans, outliners, strict=True):
        usual, tight, loose = (loose_box(mask, rng, *r) for r in ((0, 0.2), (0, 0), (0.2, 0.35)))
        found = {
            "ellipse": Roi.ellipse(usual).mask(mask.shape),
            "box": outline(image, usual, outliner=outliner),
            "tight box": outline(image, tight, outliner=outliner),
            "loose box": outline(image, loose, outliner=outliner),
            "click": outline(image, None, [central_click(mask, rng)], outliner),
        }
        rows.append([2 * (m & mask).sum() / (m.sum() + mask.sum()) for m in found.values()])
    means = zip(found, np.mean(rows, axis=0), strict=True)
    print(f"Dice, {name} ({len(rows)}):", ", ".join(f"{way} {dice:.3f}" for way, dice in means))


def _external(model: Model, benign: Scans, malignant: Scans) -> str:
    assessed = [
        (label, list(result.probabilities.values()), model.classes.index(result.verdict))
        for label, scans in enumerate((benign, malignant))
        for scan in scans
        if (result := model.diagnose(*scan)).status == "ok"
    ]
    labels, probabilities, verdicts = map(np.array, zip(*assessed, strict=True))
    estimates = figures(Predictions(labels, probabilities[None], verdicts[None]))
    return f"{np.bincount(labels)} benign and malignant, {in_words(estimates)}"


def _unsuitable(data: Path, pancreas: Scans) -> dict[str, Scans]:
    thermograms = list(map(read_image, sorted((data / "dmr-ir" / "matrices").iterdir())[::4]))
    others = {
        "CT as DICOM": map(read_image, (data / "ct" / "abdomen-series").iterdir()),
        "CT as JPEG, second source": map(read_image, data.glob("ct/pancreas-confounded/*/*")),
        "thermograms in °C": thermograms,
        "thermograms as grey": (Image(np.clip(18 * (t.pixels - 22), 0, 255)) for t in thermograms),
        "false colour": map(read_image, data.glob("thermal-files/false-colour/*.*[gGpP]")),
        "noise": _noise(),
    }
    return {
        "CT as JPEG": pancreas,
        "mammograms as PNG": read_scans(data / "mias-masses" / "cases.csv"),
    } | {name: [(i, _central(i)) for i in images] for name, images in others.items()}


def _noise() -> Iterator[Image]:
    rng = np.random.default_rng(0)
    for draw in (rng.uniform, rng.normal, rng.rayleigh):
        for sigma in np.geomspace(0.1, 6, 10):
            noise = cv2.GaussianBlur(draw(size=(400, 500)), (0, 0), sigma)
            yield Image(cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8))


def _central(image: Image) -> Mask:
    _, rows, columns = image.shape
    return Roi.ellipse((0.4 * columns, 0.4 * rows, 0.6 * columns, 0.6 * rows)).mask(image.shape)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
