"""The demo: synthetic phantoms, pydicom's example files and the WDBC table, with no download."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from cadgui.files import write_csv
from cadgui.paths import data_folder
from cadgui.progress import ProgressCallback, silent

_DICOM_EXAMPLES = {"ct": "ct", "mr": "overlay", "doppler": "jpeg2k", "cine": "ybr_color"}
_WDBC_CREDIT = "Wisconsin Diagnostic Breast Cancer, by Wolberg, Street and Mangasarian (UCI)"


@dataclass(frozen=True)
class Demo:
    folder: Path
    model = "demo"

    @property
    def phantoms(self) -> Path:
        """The manifest of the ultrasound phantoms, which are what `model` is for."""
        return self.folder / "ultrasound" / "cases.csv"

    @property
    def cases(self) -> list[Path]:
        """What the Review page opens."""
        return [self.phantoms, self.folder / "thermal" / "cases.csv", self.folder / "dicom"]

    @property
    def table(self) -> Path:
        return self.folder / "wdbc.csv"

    @property
    def workspace(self) -> Path:
        return self.folder / "demo.cadwork"


def prepare_demo(folder: Path | None = None) -> Demo:
    """Write the demo's files, unless they are there from an earlier start."""
    demo = Demo(folder or data_folder() / "demo")
    if not all(path.exists() for path in (*demo.cases, demo.table)):
        _write(demo)
    return demo


def run_demo(report: ProgressCallback = silent, folder: Path | None = None) -> Path:
    """Assess the phantoms and compare selectors on WDBC. Return the folder of results."""
    from cadgui.model.storage import load_model
    from cadgui.study.plan import StudyPlan
    from cadgui.workflows.diagnose import diagnose
    from cadgui.workflows.study import run_study

    demo = prepare_demo(folder)
    results = demo.folder / "results"
    model = load_model(demo.model)
    diagnose(demo.phantoms, model, results / "phantoms.csv", report)
    plan = StudyPlan.from_fields(
        {"data": demo.table, "credit": _WDBC_CREDIT, "search": {"evaluations": 300}}
    )
    run_study(plan, results / "wdbc-study", jobs=1, report=report)
    return results


def _write(demo: Demo) -> None:
    # These take a second to import, which only the first start should pay.
    from pydicom import examples
    from sklearn.datasets import load_breast_cancer

    from cadgui.workflows.phantoms import write_thermal_phantoms, write_ultrasound_phantoms

    ultrasound, thermal, dicom = demo.cases
    write_ultrasound_phantoms(ultrasound.parent, 8)
    write_thermal_phantoms(thermal.parent, 2)
    dicom.mkdir(exist_ok=True)
    for name, example in _DICOM_EXAMPLES.items():
        shutil.copyfile(examples.get_path(example), dicom / f"pydicom-{name}.dcm")
    # The table comes last, so that an interrupted start is done again.
    wdbc = load_breast_cancer()
    rows = zip(wdbc.target_names[wdbc.target], wdbc.data.tolist(), strict=True)
    named = ((label, dict(zip(wdbc.feature_names, row, strict=True))) for label, row in rows)
    write_csv(demo.table, ({"diagnosis": label, **features} for label, features in named))
