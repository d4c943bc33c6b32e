"""The parts that all PDF reports are built from. Every string given to them is plain text."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from reportlab import rl_config
from reportlab.lib.enums import TA_CENTER, TA_RIGHT
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader, simpleSplit
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import (
    BaseDocTemplate,
    Flowable,
    Frame,
    KeepTogether,
    PageTemplate,
    Paragraph,
    Table,
)

from cadgui import __version__
from cadgui.arrays import Array
from cadgui.files import replacing
from cadgui.report.bidi_paragraph import BidiParagraph
from cadgui.report.fonts import BOLD, REGULAR, RIGHT_TO_LEFT, markup
from cadgui.report.palette import ACCENT, INK, MUTED, PANEL, RULE, WARNING, WARNING_PANEL

_MARGIN = 18 * mm
WIDTH = A4[0] - 2 * _MARGIN
_LONGEST_BLOCK = 12
_LONG_CELL = 200
"""Characters. Centred beside such a cell, a row that spans pages is followed by empty ones."""
_ALL = ((0, 0), (-1, -1))

rl_config.useA85 = False  # Spelling pictures out in ASCII takes longer than all the rest.


def _style(size: float, font: str = REGULAR, colour: str = INK, **more: float) -> ParagraphStyle:
    leading = size * (1.45 if size < 12 else 1.25)
    return ParagraphStyle(
        "", fontName=font, fontSize=size, leading=leading, textColor=colour, **more
    )


_STYLES = {
    "title": _style(20, BOLD, spaceAfter=4),
    "heading": _style(12, BOLD, spaceBefore=18, spaceAfter=5),
    "part": _style(15, BOLD, ACCENT, spaceBefore=22, keepWithNext=1),
    "subheading": _style(9, BOLD, spaceBefore=7, spaceAfter=2, keepWithNext=1),
    "body": _style(8.5, spaceAfter=5),
    "prose": _style(9.5, spaceAfter=5),
    "muted": _style(8.5, colour=MUTED, spaceAfter=5),
    "caption": _style(7.5, colour=MUTED, spaceBefore=3, spaceAfter=7),
    "label": _style(7.5, colour=MUTED, alignment=TA_CENTER, spaceBefore=2, spaceAfter=5),
    "warning": _style(8.5, colour=WARNING),
    "figure": _style(15, BOLD),
    "cell": _style(7.2),
    "number": _style(7.2, alignment=TA_RIGHT),
    "bold number": _style(7.2, BOLD, alignment=TA_RIGHT),
    "group heading": _style(7.2, BOLD, MUTED, alignment=TA_CENTER),
    "cell heading": _style(7.2, BOLD, MUTED),
    "number heading": _style(7.2, BOLD, MUTED, alignment=TA_RIGHT),
}


def text(words: str, style: str = "body") -> Flowable:
    if RIGHT_TO_LEFT.search(words):
        return BidiParagraph(words, _STYLES[style])
    return Paragraph(markup(words), _STYLES[style])


def labelled(label: str, words: str, style: str = "body") -> Flowable:
    """A paragraph that begins in bold."""
    if RIGHT_TO_LEFT.search(words):
        return BidiParagraph(words, _STYLES[style], label)
    return Paragraph(f'<font name="{BOLD}">{markup(label)}</font> {markup(words)}', _STYLES[style])


def panel(parts: Sequence[Flowable]) -> Flowable:
    return _table([[list(parts)]], [WIDTH], [("BACKGROUND", *_ALL, PANEL), *_padding(10, 7)])


def columns(cells: Sequence[Sequence[Flowable]], centred: bool = False) -> Flowable:
    """Stacks of parts, side by side at equal widths."""
    widths = [WIDTH / len(cells)] * len(cells)
    style = [("VALIGN", *_ALL, "TOP"), ("ALIGN", *_ALL, "CENTER" if centred else "LEFT")]
    return _table([[*map(list, cells)]], widths, [*style, *_padding(0, 0)])


def key(items: Iterable[tuple[str, str]]) -> Paragraph:
    """A legend, from pairs of colour and name."""
    swatches = (f'<font color="{colour}">■</font>&nbsp;{markup(name)}' for colour, name in items)
    return Paragraph(" &nbsp; ".join(swatches), _STYLES["cell"])


def section(title: str, *parts: Flowable) -> Flowable:
    """A heading and its parts, on one page where they fit on one."""
    return KeepTogether([text(title, "heading"), *parts])


def notice(words: str) -> Flowable:
    style = [
        ("BACKGROUND", *_ALL, WARNING_PANEL),
        ("LINEBEFORE", *_ALL, 2, WARNING),
        *_padding(7, 5),
    ]
    return _table([[text(words, "warning")]], [WIDTH], style, splitInRow=1)


def tiles(items: Sequence[tuple[str, str, str]]) -> Flowable:
    """A row of headline figures, each as (label, value, small print)."""
    cells = [[text(a, "cell heading"), text(b, "figure"), text(c, "cell")] for a, b, c in items]
    style = [("BACKGROUND", *_ALL, PANEL), ("INNERGRID", *_ALL, 5, "white"), *_padding(10, 7)]
    return _table([cells], [WIDTH / len(cells)] * len(cells), [*style, ("VALIGN", *_ALL, "TOP")])


def flow(steps: Sequence[tuple[str, str]]) -> Flowable:
    """Boxes joined by arrows, each as (text, what leaves the flow on the way to it)."""
    cells: list[list[Flowable | str]] = []
    style = [("VALIGN", *_ALL, "MIDDLE"), *_padding(8, 3)]
    for words, leaving in steps:
        if cells:
            cells.append(
                [text("↓", "label"), text("→" * bool(leaving), "label"), text(leaving, "cell")]
            )
            style += [("BOX", (2, len(cells) - 1), (2, len(cells) - 1), 0.5, RULE)] * bool(leaving)
        style.append(("BACKGROUND", (0, len(cells)), (0, len(cells)), PANEL))
        cells.append([text(words, "cell"), "", ""])
    return _table(cells, [0.52 * WIDTH, 0.06 * WIDTH, 0.42 * WIDTH], style, splitInRow=1)


def table(
    header: Sequence[str],
    rows: Iterable[Sequence[str | Flowable]],
    shares: Sequence[float],
    numbers: Sequence[int] = (),
    groups: Sequence[str] = (),
    blocks: Sequence[int] = (),
) -> Flowable:
    """`shares` are the columns' relative widths. The `numbers` columns align to the right.

    `groups` are headings that share those columns equally. `blocks` are the lengths of runs of
    rows, each of which stays on one page, with no rule inside it.
    """
    rows = list(rows)
    kinds = ["number" if column in numbers else "cell" for column in range(len(shares))]
    cells = [
        [text(c, kind) if isinstance(c, str) else c for c, kind in zip(row, kinds, strict=True)]
        for row in rows
    ]
    style = [("VALIGN", *_ALL, "MIDDLE"), *_padding(2, 1.5 if blocks else 2.5)]
    top = end = bool(header) + bool(groups)
    for at, row in enumerate(rows, top):
        if any(isinstance(cell, str) and len(cell) > _LONG_CELL for cell in row):
            style.append(("VALIGN", (0, at), (-1, at), "TOP"))
    for length in blocks or [1] * len(cells):
        start, end = end, end + length
        style.append(("LINEBELOW", (0, end - 1), (-1, end - 1), 0.4, RULE))
        style += [("NOSPLIT", (0, start), (0, end - 1))] * (1 < length <= _LONGEST_BLOCK)
    if header:
        cells.insert(0, [text(h, f"{kind} heading") for h, kind in zip(header, kinds, strict=True)])
        style.append(("LINEBELOW", (0, top - 1), (-1, top - 1), 0.8, MUTED))
    if groups:
        span = len(numbers) // len(groups)
        cells.insert(0, [text("") for _ in shares])
        for first, group in zip(numbers[::span], groups, strict=True):
            cells[0][first] = text(group, "group heading")
            style.append(("SPAN", (first, 0), (first + span - 1, 0)))
    widths = [WIDTH * share / sum(shares) for share in shares]
    return _table(cells, widths, style, repeatRows=top, splitInRow=1)


class PdfPicture(Flowable):
    """(rows, columns, 3) uint8 pixels, as large as fits in the given points."""

    def __init__(self, pixels: Array, width: float, height: float = 230 * mm) -> None:
        super().__init__()
        self._image = ImageReader(Pillow.fromarray(pixels))
        scale = min(width / pixels.shape[1], height / pixels.shape[0])
        self.width, self.height = scale * pixels.shape[1], scale * pixels.shape[0]
        self.hAlign = "CENTER"

    def draw(self) -> None:
        self.canv.drawImage(self._image, 0, 0, self.width, self.height)


def read_pixels(path: Path) -> Array:
    """A saved figure, as `PdfPicture` takes it."""
    with Pillow.open(path) as image:
        return np.asarray(image.convert("RGB"))


def write_pdf(path: Path, title: str, parts: Iterable[Flowable], warning: str = "") -> None:
    """`title` and `warning` are the program's own words. They are repeated on every page."""

    def decorate(canvas: Canvas, document: BaseDocTemplate) -> None:
        canvas.setFont(REGULAR, 7)
        canvas.setFillColor(MUTED)
        canvas.drawString(_MARGIN, 11 * mm, f"{title} · cadgui {__version__} · Research use only")
        canvas.drawRightString(A4[0] - _MARGIN, 11 * mm, str(document.page))
        if warning:
            _draw_banner(canvas, warning)

    frame = Frame(_MARGIN, _MARGIN, WIDTH, A4[1] - 2 * _MARGIN, 0, 0, 0, 0)
    pages = [PageTemplate(frames=frame, onPage=decorate)]
    about = {"title": title, "author": "", "subject": "", "creator": f"cadgui {__version__}"}
    with replacing(path) as draft, draft.open("wb") as file:
        document = BaseDocTemplate(
            file, pagesize=A4, pageTemplates=pages, initialFontName=REGULAR, lang="en-GB", **about
        )
        document.build(list(parts))


def _draw_banner(canvas: Canvas, warning: str) -> None:
    """In the top margin, which has room for four lines."""
    size, leading = 7.5, 9
    lines = simpleSplit(warning, REGULAR, size, WIDTH)
    bottom = A4[1] - 12 * mm - leading / 2 * (len(lines) - 1)
    canvas.setFillColor(WARNING_PANEL)
    canvas.rect(0, bottom, A4[0], A4[1] - bottom, stroke=0, fill=1)
    canvas.setFillColor(WARNING)
    canvas.setFont(REGULAR, size)
    for place, line in enumerate(lines, 1):
        canvas.drawString(_MARGIN, bottom + 4 * mm + leading * (len(lines) - place), line)


def _padding(across: float, down: float) -> list[tuple]:
    sides = {"LEFT": across, "RIGHT": across, "TOP": down, "BOTTOM": down}
    return [(f"{side}PADDING", *_ALL, points) for side, points in sides.items()]


def _table(cells: list, widths: list[float], style: list[tuple], **options: int) -> Table:
    style = [("FONTNAME", *_ALL, REGULAR), *style]
    return Table(cells, widths, style=style, spaceBefore=3, spaceAfter=6, **options)
