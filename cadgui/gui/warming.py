"""Loading the Lab and compiling the kernels once the window shows, in the background."""

from PySide6.QtWidgets import QLabel

from cadgui.gui.jobs import JobRunner
from cadgui.progress import ProgressCallback


def _warm_up(report: ProgressCallback) -> None:
    import cadgui.gui.lab.page  # noqa: F401  So that the first visit to the Lab is quick.
    from cadgui.workflows.warm_up import is_warm, warm_up

    if not is_warm():
        warm_up(report)


def start_warming(status: QLabel) -> JobRunner:
    runner = JobRunner(status)
    runner.start(
        _warm_up,
        on_done=lambda _: status.clear(),
        on_failed=status.setText,
        on_event=lambda progress: status.setText(f"{progress.text}…"),
    )
    return runner
