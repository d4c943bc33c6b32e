"""The help window: every key, and what each metric means."""

import html
from collections.abc import Iterable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QTabWidget, QTextBrowser, QWidget

from cadgui import __version__
from cadgui.gui.actions import Command
from cadgui.gui.lab.results.leaderboard import COLUMN_MEANINGS
from cadgui.gui.widgets import Label, column
from cadgui.study.statistics.metrics import METRICS

_TERMS = {
    "Arm": "One feature selector, tuner and classifier, compared with the others as a whole.",
    "Evaluation": "One candidate, a subset or a set of parameters, scored on the training rows.",
    "Feature mask": "The subset of features that a selector has chosen.",
    "Held out": "Measured on patients that no fitted step has seen.",
    "Interval": "The range in brackets: 95% of resamples of whole patients fall within it.",
}


class HelpDialog(QDialog):
    def __init__(self, commands: dict[str, list[Command]], parent: QWidget) -> None:
        """`commands` are by the place where they work."""
        super().__init__(parent)
        self.setWindowTitle("Keys and metrics")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        keys = {
            place: [(each.key_text, each.title.rstrip("…")) for each in listed if each.key]
            for place, listed in commands.items()
        }
        metrics = {
            "Metrics": [(metric.title, metric.meaning) for metric in METRICS.values()],
            "Searches": COLUMN_MEANINGS.items(),
            "Terms": _TERMS.items(),
        }
        tabs = QTabWidget()
        tabs.addTab(_page(keys), "Keys")
        tabs.addTab(_page(metrics), "Metrics")
        about = Label(f"cadgui {__version__}. It is not a medical device.", "muted")
        self.setLayout(column(tabs, about, margin=12))
        self.resize(700, 600)


def _page(sections: Mapping[str, Iterable[tuple[str, str]]]) -> QTextBrowser:
    markup = ""
    for heading, entries in sections.items():
        rows = "".join(
            f'<tr><td width="130"><b>{html.escape(term)}</b></td><td>{html.escape(text)}</td></tr>'
            for term, text in entries
        )
        markup += f'<h3>{heading}</h3><table cellpadding="3">{rows}</table>'
    page = QTextBrowser()
    page.document().setDocumentMargin(12)
    page.setHtml(markup)
    return page
