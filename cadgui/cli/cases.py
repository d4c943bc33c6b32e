"""Commands that work case by case: inspect, segment, extract and diagnose."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from cadgui.cli import options
from cadgui.cli.terminal import print_table, status_line, tell
from cadgui.errors import InputError


def inspect(
    path: Annotated[Path, Argument(metavar="PATH", help="An image, or a folder with one series.")],
    as_json: options.AsJson = False,
    save: Annotated[
        Path | None, Option(metavar="F.npy", help="Write the measured values to this file.")
    ] = None,
) -> None:
    """Show an image's shape, unit, pixel spacing and modality."""
    import json

    import numpy as np

    from cadgui.files import replacing
    from cadgui.imaging.reading import read_image

    image = read_image(path)
    image.frame(0)  # A header alone does not show that the pixels can be read.
    if save:
        _protect(path, save)
        with replacing(save) as draft, draft.open("wb") as file:
            np.save(file, image.values)
    facts = {
        "shape": image.shape,
        "unit": image.unit,
        "spacing_mm": image.spacing_mm,
        "spacing_source": image.spacing_source or None,
        "modality": image.modality or None,
        "camera": image.header.camera,
        "notes": image.notes,
    }
    if as_json:
        typer.echo(json.dumps(facts))
        return
    spacing = " x ".join(f"{mm:g}" for mm in image.spacing_mm or ())
    print_table(
        [
            ("shape", "{} x {} x {} (frames, rows, columns)".format(*image.shape)),
            ("unit", image.unit),
            ("spacing_mm", f"{spacing} ({image.spacing_source})" if spacing else "unknown"),
            ("modality", image.modality or "unknown"),
            *image.header.camera.items(),
            *(("note", note) for note in image.notes),
        ]
    )


def segment(
    data: options.Data,
    out: options.OutFolder,
    refine: Annotated[
        bool, Option("--refine", help="Find the lesion inside each mask that has no box.")
    ] = False,
) -> None:
    """Outline each box, or a thermogram's breasts. Writes masks and a manifest."""
    from cadgui.workflows.segment import MANIFEST, segment

    _protect(data, out / MANIFEST)
    with status_line() as report:
        statuses = segment(data, out, refine, report)
    _finish(statuses, out / MANIFEST)


def extract(
    data: options.Data,
    out: options.OutFile,
    recipe: Annotated[str, Option(metavar="R", help=options.RECIPE_HELP)] = "ibsi",
    label: options.Label = None,
    patient: options.Patient = None,
    patient_pattern: options.PatientPattern = None,
) -> None:
    """Write one row of features for each case."""
    from cadgui.data.roles import Roles
    from cadgui.files import write_csv
    from cadgui.workflows.extract import feature_rows

    _protect(data, out)
    roles = Roles(label=label, patient=patient, patient_pattern=patient_pattern)
    with status_line() as report:
        rows = feature_rows(data, recipe, roles, report)
    write_csv(out, rows)
    _finish(rows, out)


def diagnose(data: options.Data, model: options.ModelName, out: options.OutFile) -> None:
    """Assess each case with a saved model."""
    from cadgui.model.storage import load_model
    from cadgui.workflows.diagnose import diagnose, write_assessments

    _protect(data, out)
    _protect(Path(model), out)
    loaded = load_model(model)
    with status_line() as report:
        assessed = diagnose(data, loaded, report)
    write_assessments(out, loaded, assessed)
    _finish((dict(assessment, case=name) for name, assessment in assessed), out)


def _protect(source: Path, out: Path) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give the name of a file to write.")
    if out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"{out} is the input, which is never overwritten. Write somewhere else.")


def _finish(rows: Iterable[Mapping[str, Any]], out: Path) -> None:
    counts: Counter[str] = Counter()
    for row in rows:
        counts[row["status"]] += 1
        if row["status"] != "ok":
            tell(f"{row['case']}: {row['status']}: {row['reason']}")
    tell(f"Wrote {out}: {', '.join(f'{count} {status}' for status, count in counts.items())}.")
    raise typer.Exit(bool(counts["error"]))
