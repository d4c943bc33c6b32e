"""Reports, masks and the way to the Lab."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from cadgui.gui import pickers
from cadgui.gui.actions import Command
from cadgui.gui.review import dialogs
from cadgui.gui.review.activity import Activity
from cadgui.gui.review.background import later
from cadgui.gui.review.export_dialog import Choices, ask_about_export
from cadgui.gui.review.session import Session
from cadgui.gui.viewer.snapshot import snapshot
from cadgui.gui.viewer.viewer import Viewer
from cadgui.progress import Progress, ProgressCallback
from cadgui.review.display import Picture
from cadgui.review.records import Reading
from cadgui.review.training import lesson
from cadgui.review.workspace import today

_JOBS = "gui.review.export_jobs"
_BURNT_IN = (
    "Check the picture: a name may be burnt into it. To crop one out, cancel and zoom in. "
    "Your notes and lesions' names are included."
)


class Exporter(QObject):
    lab_requested = Signal(object)

    def __init__(self, session: Session, viewer: Viewer) -> None:
        super().__init__(session)
        self._session, self._pane = session, viewer.pane
        self._runner, self._previewing = session.runner(), session.runner()
        self.activity = Activity(self._runner)
        session.leaving.connect(self._previewing.drop)

    def commands(self) -> list[Command]:
        session = self._session

        def command(
            name: str, title: str, run: Callable[[], None], key: str, possible: Callable[[], object]
        ) -> Command:
            menu = "File/Export" if name.startswith("export") else "File"
            return Command(
                name,
                menu,
                title,
                run,
                key,
                enabled=lambda: not self._runner.busy and bool(possible()),
            )

        def is_assessed() -> bool:
            return bool(session.opened) and all(
                map(session.offer.is_answered, session.reading.findings)
            )

        def is_outlined_dicom() -> object:
            return session.image and session.image.header.instances and session.lesion

        def has_cases() -> int:
            return session.case_id

        return [
            command("export.pdf", "This case as PDF…", self._report, "Ctrl+P", is_assessed),
            command("export.csv", "The day's readings as CSV…", self._list, "Ctrl+E", has_cases),
            command("export.png", "Masks as PNG…", self._masks, "Ctrl+Shift+E", has_cases),
            command("export.seg", "This case as DICOM SEG…", self._seg, "", is_outlined_dicom),
            command("lab.send", "Send labelled cases to the Lab", self._send, "Ctrl+K", has_cases),
        ]

    def _report(self) -> None:
        if not (scene := self._pane.scene):
            self._preview([])
            return
        image = scene.image
        frames = sorted({lesion.frame for lesion in scene.lesions} or {scene.picture.index})
        self._previewing.start(
            lambda _: [Picture.of(image, it) for it in frames], self._preview, self._session.fail
        )

    def _preview(self, slices: list[Picture]) -> None:
        reading = self._shareable(self._session.case_id)
        pictures = {
            it.index: snapshot(replace(self._pane.shown, picture=it, preview=None, overlay=None))
            for it in slices
        }

        def write(choices: Choices) -> None:
            if path := pickers.file_to_save("Export a report", f"{reading.case.alias}.pdf"):
                shown = pictures if choices.pictures else {}
                self._run(later(f"{_JOBS}:write_report", path, reading, shown, choices.identifiers))

        text = _BURNT_IN if pictures else "Your notes are included."
        ask_about_export("Export a report", text, {"": [reading]}, list(pictures.values()), write)

    def _list(self) -> None:
        def write(choices: Choices) -> None:
            if path := pickers.file_to_save("Export readings", f"readings-{today()}.csv"):
                self._run(later(f"{_JOBS}:write_list", path, choices.readings, choices.identifiers))

        text = "One row for each lesion: your opinion and notes, the model's, and any disagreement."
        ask_about_export("Export readings", text, self._scopes(), [], write)

    def _masks(self) -> None:
        def write(choices: Choices) -> None:
            if not any(reading.lesions for reading in choices.readings):
                self._session.warn("There is no outline to export. Draw one first.")
            elif folder := pickers.folder("Export masks"):
                arguments = (folder, choices.readings, choices.identifiers)
                self._run(later("review.exports:export_masks", *arguments))

        text = "One black and white PNG for each outline, in a new folder. They show no tissue."
        scopes = {"This case": [self._session.reading]} | self._scopes()
        ask_about_export("Export masks", text, scopes, [], write)

    def _seg(self) -> None:
        reading = self._session.reading

        def write() -> None:
            if path := pickers.file_to_save("Export a SEG", f"{reading.case.alias}-seg.dcm"):
                self._run(later(f"{_JOBS}:write_segmentation", path, reading))

        text = (
            "A SEG keeps the patient's name, ID and study, so that it files with the images. "
            "It is not anonymous."
        )
        dialogs.Form("Export a DICOM SEG", text, [], "Export…", write)

    def _send(self) -> None:
        session, workspace = self._session, self._session.workspace
        if session.case.row is not None:
            self.lab_requested.emit(session.case.path)
            return
        listed = (workspace.cases[case_id] for case_id in session.order)
        alike = [case for case in listed if case.modality == session.case.modality]
        chosen = lesson([workspace.reading(it.id) for it in alike if it.row is None])
        if not chosen.readings:
            session.warn("Outline some cases like this one and give your opinion of each first.")
            return

        def send(manifest: Path) -> None:
            session.tell(f"Sent to the Lab: {chosen.summary}")
            self.lab_requested.emit(manifest)

        parent = workspace.path.absolute().parent
        self._run(later("review.exports:export_for_lab", parent, chosen.readings), send)

    def _scopes(self) -> dict[str, list[Reading]]:
        cases = self._session.workspace.cases
        scopes = {
            "Read today": [case.id for case in cases.values() if case.read_on == today()],
            "The listed cases": self._session.order,
        }
        scopes = {name: ids for name, ids in scopes.items() if ids} or {"All cases": list(cases)}
        return {name: [*map(self._shareable, ids)] for name, ids in scopes.items()}

    def _shareable(self, case_id: int) -> Reading:
        """What the window hides from a second reader, an export hides too."""
        reading = self._session.workspace.reading(case_id)
        if not self._session.workspace.hides_model(case_id):
            return reading
        findings = (
            replace(it, result=it.result and replace(it.result, assessment=None))
            for it in reading.findings
        )
        return replace(reading, findings=tuple(findings))

    def _run(
        self, work: Callable[[ProgressCallback], Path], then: Callable[[Path], None] | None = None
    ) -> None:
        def announce(path: Path) -> None:
            self._session.tell(f"Saved {path}")

        self._runner.start(work, then or announce, self._session.fail, self.activity.show_progress)
        self.activity.show_progress(Progress("Exporting"))
