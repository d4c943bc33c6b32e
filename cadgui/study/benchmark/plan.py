"""A benchmark's data sets, each with a name of its own, and the settings that they share."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count, product
from pathlib import Path
from typing import Annotated, Self

from pydantic import StringConstraints

from cadgui.data.roles import Roles
from cadgui.errors import InputError
from cadgui.formats import errors_about, identify, table_stem
from cadgui.imaging.scanning import natural_order
from cadgui.model.card import Record
from cadgui.progress import ProgressCallback, silent
from cadgui.study.dataset import Dataset, data_name
from cadgui.study.folds import outer_folds
from cadgui.study.plan import StudyPlan
from cadgui.study.preparing import prepare
from cadgui.study.storage import PLAN

DATA_LIST = "benchmark.toml"
_WITH_ALTERNATIVES = ("label", "patient", "positive")


class DataSource(Record):
    name: Annotated[str, StringConstraints(pattern=r"^[^./\\:][^/\\:]*$")]
    """Also that of its study's folder."""
    path: Path
    roles: Roles = Roles()


class BenchmarkPlan(Record):
    settings: StudyPlan = StudyPlan()
    """Its data and roles are not used: each source has its own."""
    sources: tuple[DataSource, ...] = ()

    @property
    def arm_names(self) -> list[str]:
        return [arm.name for arm in self.settings.arms]

    def adding(self, data: Mapping[Path, Roles]) -> Self:
        """Return the plan with this data too. Data that it has keeps its name and place."""
        sources = {source.path: source for source in self.sources}
        given = {path.resolve(): roles for path, roles in data.items()}
        stems = [_stem(path).casefold() for path in given]
        for path, roles in given.items():
            if not (known := sources.get(path) or _moved(path, sources.values())):
                taken = {source.name.casefold() for source in sources.values()}
                names = _names(path, stems.count(_stem(path).casefold()) > 1)
                name = next(name for name in names if name.casefold() not in taken)
                known = sources[path] = DataSource(name=name, path=path)
            sources[known.path] = DataSource(name=known.name, path=path, roles=roles)
        return self.model_copy(update={"sources": tuple(sources.values())})

    def study(self, source: DataSource) -> StudyPlan:
        return self.settings.changed(data=source.path, roles=source.roles)


def _stem(path: Path) -> str:
    name = data_name(path)
    return _as_folder_name(table_stem(name) or name)


def _as_folder_name(text: str) -> str:
    return text.translate(str.maketrans('\\:*?"<>|', "________")).strip(". ") or "data"


def _names(path: Path, stem_is_shared: bool) -> Iterator[str]:
    stem = _stem(path)
    with_folder = f"{stem} ({_as_folder_name(path.parent.name)})"
    return chain([stem] * (not stem_is_shared), [with_folder], (f"{stem} {n}" for n in count(2)))


def _moved(path: Path, sources: Iterable[DataSource]) -> DataSource | None:
    """The source whose file is gone, and had this name. Its study checks the contents."""
    gone = [each for each in sources if each.path.name == path.name and not each.path.exists()]
    alike = [each for each in gone if each.path.parent.name == path.parent.name]
    return next(iter(alike or gone), None) if path.exists() else None


def data_sets_in(path: Path) -> list[Path]:
    """The tables of a folder that holds tables and no image. Anything else is one data set."""
    tables = named_like_tables(path)
    return tables if tables and not any(map(_is_image, _files_below(path))) else [path]


def named_like_tables(folder: Path) -> list[Path]:
    """Without hidden files, and those by which a spreadsheet locks a table."""
    paths = folder.iterdir() if folder.is_dir() else ()
    tables = (path for path in paths if table_stem(path.name) and path.name[0] not in ".~")
    return sorted(filter(Path.is_file, tables), key=natural_order)


def _files_below(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        if {PLAN, DATA_LIST} & {*files}:  # Results, whose figures are no cases.
            folders.clear()
        else:
            yield from (Path(parent, name) for name in files)


def _is_image(path: Path) -> bool:
    from cadgui.imaging.thermal.matrix import holds_matrix

    try:
        with errors_about(path):
            kind = identify(path)
            return holds_matrix(path) if kind in ("text", "workbook") else kind != "other"
    except InputError:
        return False


def prepare_source(
    plan: BenchmarkPlan, source: DataSource, report: ProgressCallback = silent
) -> tuple[DataSource, Dataset]:
    """Read a data set, and return it with the roles that it was read by.

    The label, patient and positive class may each list alternatives between commas, of which the
    first that fits is used. An empty one stands for whatever is evident.
    """
    given = [getattr(source.roles, role) for role in _WITH_ALTERNATIVES]
    choices = [[part.strip() or None for part in (text or "").split(",")] for text in given]
    problems = []
    for choice in dict.fromkeys([*product(*choices), tuple(given)]):
        roles = source.roles.model_copy(update=dict(zip(_WITH_ALTERNATIVES, choice, strict=True)))
        chosen = source.model_copy(update={"roles": roles})
        try:
            return chosen, prepare(plan.study(chosen), report)
        except InputError as error:
            problems.append(str(error))
    problem = " ".join(dict.fromkeys(problems[:-1] or problems))
    for role, text, names in zip(_WITH_ALTERNATIVES, given, choices, strict=True):
        if len(plan.sources) > 1 and all(name and repr(name) in problem for name in names):
            problem += f" To let a table without it take its evident {role}, give {text + ','!r}."
    raise InputError(problem)


def check_design(study: StudyPlan, dataset: Dataset) -> None:
    """Refuse data that cannot be split as the plan asks."""
    for repeat in range(study.repeats):
        outer_folds(study, dataset, repeat)
