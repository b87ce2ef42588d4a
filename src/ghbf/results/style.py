"""What all figures share: a seaborn theme, a colour-blind-safe palette, panel letters, legends and saving.

Notebooks reach this module as `ghbf.plots.style`.
"""

import io
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray

# The palette of Okabe and Ito, whose colours stay distinct under the common kinds of colour blindness.
RED = "#D55E00"
BLUE = "#0072B2"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
YELLOW = "#F0E442"

INK = "#222222"
GREY = "#777777"
PALE = "#DDDDDD"

SERIES = (RED, BLUE, GREEN, ORANGE, PURPLE, SKY, INK, GREY)
"""The colours of a figure's first, second, … series."""
WIDTH = 7.2
"""The usual width of a figure, in inches: two columns of a journal."""

_TITLE_SIZE = 9.5
_SAVED_PNG_DPI = 200
_PDF_RASTER_DPI = 300
_TRUETYPE = 42
"""Matplotlib's code for embedding fonts as TrueType, which journals ask for."""
_TYPE_3 = 3

_CHANGES_TO_SEABORN = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.7,
    "axes.titlesize": 9,
    "axes.labelsize": 9,
    "axes.edgecolor": INK,
    "axes.labelcolor": INK,
    "text.color": INK,
    "xtick.color": INK,
    "ytick.color": INK,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "xtick.major.width": 0.8,
    "ytick.major.width": 0.8,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "patch.edgecolor": INK,
    "patch.force_edgecolor": False,
    "pdf.fonttype": _TRUETYPE,
}


def use_theme() -> None:
    """Replace Matplotlib's settings with the project's, so that no matplotlibrc changes a figure.

    The settings are global. To get the earlier ones back, draw within `matplotlib.rc_context()`.
    """
    import seaborn  # It takes a second to import, so only code that draws pays for it.

    matplotlib.rcdefaults()
    seaborn.set_theme(
        context="paper",
        style="ticks",
        palette=list(SERIES),
        font="DejaVu Sans",  # It comes with Matplotlib, so every machine has it.
        color_codes=False,
        rc=_CHANGES_TO_SEABORN,
    )


def panels(
    title: str, height: float, rows: int = 1, columns: int = 1, width: float = WIDTH, **options: Any
) -> tuple[Figure, NDArray]:
    """Start a figure with a grid of panels, in the project's theme.

    The figure belongs to no window, so it needs no display and never has to be closed.

    Args:
        title: The title above all the panels.
        height: The figure's height in inches.
        rows: The number of rows of panels.
        columns: The number of columns of panels.
        width: The figure's width in inches.
        **options: Passed to `Figure.subplots`, such as `sharex=True`.

    Returns:
        The figure, and its axes as an array of shape (rows, columns).
    """
    use_theme()
    figure = Figure(figsize=(width, height), layout="constrained")
    FigureCanvasAgg(figure)
    figure.suptitle(title, fontsize=_TITLE_SIZE, wrap=True)
    axes = figure.subplots(rows, columns, squeeze=False, **options)
    return figure, axes


def literal(text: object, width: int = 0) -> str:
    """Escape a user's text, so that Matplotlib does not read a pair of `$` as mathematics.

    Args:
        text: The text, or a value to show as text.
        width: The length at which to wrap lines. With 0, they are not wrapped.

    Returns:
        Text that is safe in any title or label.
    """
    plain = str(text)
    if width:
        plain = textwrap.fill(plain, width)
    return plain.replace("$", r"\$")


def letter(axes: Iterable[Axes], titles: Iterable[str]) -> None:
    """Title each panel, with (a), (b), … in bold before it. After (z) comes (aa).

    Args:
        axes: The panels, in reading order.
        titles: One title for each panel.
    """
    for index, (axis, title) in enumerate(zip(axes, titles, strict=True)):
        laps, place = divmod(index, len(ascii_lowercase))
        mark = ascii_lowercase[place] * (1 + laps)
        axis.set_title(rf"$\mathbf{{({mark})}}$ {title}", loc="left")


def legend_beside(axis: Axes) -> None:
    """Put a panel's legend to the right of it, where it covers no data.

    Args:
        axis: The panel whose labelled artists are listed.
    """
    axis.legend(loc="center left", bbox_to_anchor=(1.0, 0.5), handlelength=1.6)


def legend_below(figure: Figure, *axes: Axes, columns: int = 4) -> None:
    """Put one legend below the whole figure. A label that several panels share appears once.

    Args:
        figure: The figure.
        *axes: The panels whose labelled artists are listed.
        columns: The most entries in one row of the legend.
    """
    handles_by_label: dict[str, Artist] = {}
    for axis in axes:
        handles, labels = axis.get_legend_handles_labels()
        handles_by_label.update(zip(labels, handles, strict=True))
    if handles_by_label:
        figure.legend(
            list(handles_by_label.values()),
            list(handles_by_label),
            loc="outside lower center",
            ncols=min(len(handles_by_label), columns),
        )


def notice(axis: Axes, text: str) -> None:
    """Write in the middle of an empty panel why it is empty.

    Args:
        axis: The panel.
        text: The reason.
    """
    axis.text(0.5, 0.5, text, transform=axis.transAxes, ha="center", va="center", color=GREY)


def use_quick_fonts() -> None:
    """Until the next `use_theme`, give PDFs Type 3 fonts, which take a tenth of a second less to embed."""
    matplotlib.rcParams["pdf.fonttype"] = _TYPE_3


def fix_layout(figure: Figure, dpi: int) -> None:
    """Lay a finished figure out once. Saving it would otherwise draw it twice, the first time to measure it.

    Args:
        figure: The figure, which must not be changed afterwards.
        dpi: The pixels to an inch at which its text is measured.
    """
    figure.set_dpi(dpi)
    engine = figure.get_layout_engine()
    if engine is not None:
        engine.execute(figure)
        figure.set_layout_engine(None)


def as_png(figure: Figure, dpi: int) -> bytes:
    """Render a figure as PNG.

    Args:
        figure: The figure.
        dpi: The pixels to an inch.

    Returns:
        The content of the file.
    """
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi)
    return buffer.getvalue()


def as_pdf(figure: Figure) -> bytes:
    """Render a figure as PDF. The file holds no date, so the same figure gives the same bytes.

    Args:
        figure: A figure that has been rendered once, as by `as_png`. Laying it out is most of the work, so
            that layout is used again.

    Returns:
        The content of the file.
    """
    figure.set_layout_engine(None)
    buffer = io.BytesIO()
    # Matplotlib 3.11 reads PostScript's setting when it divides a PDF's characters among fonts. If that is
    # Type 3, a minus sign or a Greek letter costs a second copy of the font, which is slow to embed.
    with matplotlib.rc_context({"ps.fonttype": matplotlib.rcParams["pdf.fonttype"]}):
        figure.savefig(buffer, format="pdf", dpi=_PDF_RASTER_DPI, metadata={"CreationDate": None})
    return buffer.getvalue()


def save(figure: Figure, stem: str | Path | None) -> None:
    """Show a figure if this is a notebook, and write it as PNG and PDF if a path is given.

    Args:
        figure: The figure.
        stem: The path of the files without their extension, or None to write nothing.
    """
    png = as_png(figure, _SAVED_PNG_DPI)
    if "ipykernel" in sys.modules:
        from IPython.display import Image, display

        display(Image(png, retina=True))
    if stem is not None:
        Path(stem).parent.mkdir(parents=True, exist_ok=True)
        Path(f"{stem}.png").write_bytes(png)
        Path(f"{stem}.pdf").write_bytes(as_pdf(figure))
