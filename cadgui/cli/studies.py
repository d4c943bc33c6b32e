"""Commands for a researcher: audit, run, export and validate."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from cadgui.cli import options
from cadgui.cli.terminal import status_line, tell, tell_notes
from cadgui.errors import InputError
from cadgui.learn.catalogue import SELECTORS, TUNERS
from cadgui.learn.classifiers.registry import CLASSIFIERS
from cadgui.paths import resource_names
from cadgui.phrases import listed
from cadgui.registry import Registry

if TYPE_CHECKING:
    from cadgui.study.plan import StudyPlan


def _list_of(registry: Registry) -> Any:
    return Option(metavar="A,B", help=f"Any of {', '.join(registry)}.")


def _count(meaning: str, least: int = 1) -> Any:
    return Option(metavar="N", min=least, help=meaning)


def _column(meaning: str) -> Any:
    return Option(metavar="COLUMN", help=meaning)


def _columns(flag: str, meaning: str) -> Any:
    return Option(flag, metavar="COLUMN,...", help=meaning)


def audit(
    data: options.Data,
    as_json: options.AsJson = False,
    label: options.Label = None,
    patient: options.Patient = None,
    positive: options.Positive = None,
    patient_pattern: options.PatientPattern = None,
) -> None:
    """Look for duplicates, conflicting labels and shortcuts."""
    import json

    from cadgui.data.cases import CaseList
    from cadgui.data.roles import Roles
    from cadgui.data.sources import read_data
    from cadgui.study.audit.checks import audit
    from cadgui.study.audit.images import image_notes

    roles = Roles(label=label, patient=patient, positive=positive, patient_pattern=patient_pattern)
    source = read_data(data, roles)
    with status_line() as report:
        found = audit(source, report)
    for note in source.notes:
        tell(note)
    if isinstance(source, CaseList):
        tell_notes(zip(source.names, image_notes(source.cases), strict=True))
    findings = [
        (finding, [source.names[row] for row in finding.rows]) for finding in found.findings
    ]
    if as_json:
        named = [dict(finding) | {"cases": cases} for finding, cases in findings]
        groups = [{"case": n, "group": g} for n, g in zip(source.names, found.groups, strict=True)]
        typer.echo(json.dumps({"findings": named, "groups": groups}, indent=1))
        return
    for finding, cases in findings:
        typer.echo(f"{'SERIOUS: ' * finding.serious}{finding.text}")
        if cases:
            typer.echo(f"  {listed(cases)}")
    if not findings:
        typer.echo("The audit found nothing.")


def study(
    data: Annotated[
        Path,
        Argument(metavar="DATA", help="A folder, a manifest, a feature table or a study.toml."),
    ],
    out: options.OutFolder,
    preset: Annotated[
        str | None,
        Option(metavar="P", help=f"A paper's settings: {', '.join(resource_names('presets'))}."),
    ] = None,
    select: Annotated[str, _list_of(SELECTORS)] = "",
    tune: Annotated[str, _list_of(TUNERS)] = "",
    classifier: Annotated[str, _list_of(CLASSIFIERS)] = "",
    recipe: Annotated[str | None, Option(metavar="R", help=options.RECIPE_HELP)] = None,
    evaluations: Annotated[
        int | None, _count("The budget of each selector, and the most that a tuner gets.")
    ] = None,
    tuner_evaluations: Annotated[int | None, _count("The budget of each tuner.")] = None,
    cost: Annotated[
        str | None, Option(metavar="C", help="balanced-error, error, weighted or auc.")
    ] = None,
    folds: Annotated[int | None, _count("Outer folds.", 2)] = None,
    inner_folds: Annotated[int | None, _count("Inner folds, on which searches score.", 2)] = None,
    repeats: Annotated[int | None, _count("Repeats, each with its own folds and seed.")] = None,
    seed: Annotated[int | None, _count("Decides the folds and the searches.", 0)] = None,
    sensitivity: Annotated[
        float | None,
        Option(
            metavar="S", min=0.01, max=1, help="Set thresholds for this sensitivity, such as 0.9."
        ),
    ] = None,
    shuffled_control: Annotated[
        bool, Option("--shuffled-control", help="Rerun the best arm on shuffled labels.")
    ] = False,
    optimistic: Annotated[
        bool, Option("--optimistic", help="Select and tune on all rows. Not held out.")
    ] = False,
    label: options.Label = None,
    patient: options.Patient = None,
    positive: options.Positive = None,
    patient_pattern: options.PatientPattern = None,
    table: options.SecondTable = None,
    clinical: Annotated[
        list[str] | None, _columns("--with", "Clinical columns to use as features.")
    ] = None,
    categorical: Annotated[
        list[str] | None, _columns("--categorical", "As --with, for numbers that code categories.")
    ] = None,
    ignored: Annotated[
        list[str] | None, _columns("--without", "Columns that are not to be features.")
    ] = None,
    columns: Annotated[
        str,
        Option(
            metavar="A,B+C",
            help="Run each arm on each group: clinical, radiomic, combined or a family.",
        ),
    ] = "",
    recipes: Annotated[
        str, Option(metavar="A,B", help="Run each arm with each of these recipes.")
    ] = "",
    split: Annotated[str | None, _column("A fixed split, by its values train and test.")] = None,
    hold_out: Annotated[
        str | None, _column("Leave out each of its values, such as sites, in turn.")
    ] = None,
    subgroups: Annotated[
        list[str] | None, _columns("--subgroup", "Give results by its groups.")
    ] = None,
    comparators: Annotated[
        list[str] | None, _columns("--compare", "Compare with a score, such as the reader's.")
    ] = None,
    harmonise: Annotated[str | None, _column("Harmonise its sites with ComBat.")] = None,
    icc: Annotated[
        float | None, Option(metavar="X", help="Drop features with a lower ICC, such as 0.75.")
    ] = None,
    second_mask: Annotated[
        str | None,
        _column("A second reader's masks, for --icc. Without it, outlines are perturbed."),
    ] = None,
    redundancy: Annotated[
        float | None,
        Option(metavar="X", help="Drop features that correlate more with another, such as 0.9."),
    ] = None,
    jobs: Annotated[int | None, _count("Worker processes; by default one a core.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run the folds on.")
    ] = None,
) -> None:
    """Compare arms by nested validation. The same command resumes a study, or adds arms."""
    from cadgui.cli.study_output import print_results, watching
    from cadgui.study.plan import choose_arms, vary_inputs
    from cadgui.workflows.study import run_study

    roles = _given(label=label, patient=patient, positive=positive, patient_pattern=patient_pattern)
    roles |= _given(table=table, split=split, hold_out=hold_out, harmonise=harmonise)
    roles |= _given(second_mask=second_mask, ignored=_split(ignored), clinical=_split(clinical))
    roles |= _given(
        categorical=_split(categorical),
        subgroups=_split(subgroups),
        comparators=_split(comparators),
    )
    plan = _starting_plan(data, preset, roles)
    if evaluations and plan.search.tuner_evaluations and not tuner_evaluations:
        tuner_evaluations = min(evaluations, plan.search.tuner_evaluations)
    search = _given(
        evaluations=evaluations,
        tuner_evaluations=tuner_evaluations,
        inner_folds=inner_folds,
        cost=cost,
    )
    arms = choose_arms(plan.arms, _names(select), _names(tune), _names(classifier))
    groups = [tuple(map(str.strip, group.split("+"))) for group in _split([columns]) or ()]
    plan = plan.changed(
        arms=vary_inputs(arms, groups, _split([recipes]) or []),
        **_given(icc=icc, redundancy=redundancy),
        search=dict(plan.search) | search,
        optimistic=plan.optimistic or optimistic,
        shuffled_control=plan.shuffled_control or shuffled_control,
        **_given(recipe=recipe, folds=folds, repeats=repeats, seed=seed, decision=sensitivity),
    )
    with status_line() as report:
        results = run_study(plan, out, jobs, scheduler, watching(report))
    if recipe and not results.dataset.description.recipe:
        tell("A table's features are already measured, so --recipe had no effect.")
    print_results(results)
    tell(f"The tables, report.pdf and model.cadmodel are in {out}")


def export(
    folder: Annotated[Path, Argument(metavar="STUDY", help="A study folder.")],
    out: Annotated[Path, Option(metavar="PATH", help="A folder, or a .cadmodel file.")],
    arm: Annotated[
        str | None, Option(metavar="NAME", help="The arm to save; by default the best.")
    ] = None,
) -> None:
    """Write a study's figures and tables, or an arm as a model."""
    from cadgui.model.shipped import SUFFIX
    from cadgui.study.storage import load_results
    from cadgui.workflows.study import export_study, save_arm

    if arm and out.suffix != SUFFIX:
        raise InputError(f"An arm is saved as a model: end --out with {SUFFIX}.")
    results = load_results(folder)
    with status_line() as report:
        if out.suffix == SUFFIX:
            save_arm(results, arm, out, report)
        else:
            export_study(results, out)
    tell(f"Wrote {out}")


def validate(
    data: options.Data,
    model: options.ModelName,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A folder for the tables, figures and report.")
    ] = None,
    table: options.SecondTable = None,
    label: options.Label = None,
    patient: options.Patient = None,
    positive: options.Positive = None,
    patient_pattern: options.PatientPattern = None,
) -> None:
    """Measure a saved model on new labelled cases."""
    from cadgui.cli.study_output import print_validation
    from cadgui.data.roles import Roles
    from cadgui.workflows.external import run_validation

    roles = Roles(
        label=label,
        patient=patient,
        positive=positive,
        patient_pattern=patient_pattern,
        table=table,
    )
    with status_line() as report:
        result = run_validation(data, model, out, roles, report)
    print_validation(result)
    if result.origin:
        tell("It is kept with the model's study, and is in that study's report.")
    if out:
        tell(f"The tables, figures and report.pdf are in {out}")


def _starting_plan(data: Path, preset: str | None, roles: dict[str, object]) -> "StudyPlan":
    from cadgui.data.sources import read_data
    from cadgui.data.tables import FeatureTable
    from cadgui.study.plan import StudyPlan, load_preset, read_plan

    if data.suffix.lower() == ".toml":
        if preset:
            raise InputError("A study file has its own settings. Leave out --preset.")
        plan = read_plan(data)
    else:
        plan = (load_preset(preset) if preset else StudyPlan()).changed(data=data)
    plan = plan.changed(roles=dict(plan.roles) | roles)
    for_table = plan.without_tensors()
    if preset and for_table != plan and isinstance(read_data(data, plan.roles), FeatureTable):
        tell("A table holds no tensors, so the preset's arms take its columns as they are.")
        return for_table
    return plan


def _given(**settings: object) -> dict[str, object]:
    return {name: value for name, value in settings.items() if value is not None}


def _names(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def _split(lists: list[str] | None) -> list[str] | None:
    """The names between the commas, from each use of an option; None where there are none."""
    return [
        name.strip() for text in lists or () for name in text.split(",") if name.strip()
    ] or None
