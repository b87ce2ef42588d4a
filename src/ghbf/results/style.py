"""What all figures share: type, a colour-blind-safe palette (Okabe and Ito), panel letters and saving."""

import io
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray

RED, BLUE, GREEN, ORANGE, PURPLE, SKY, YELLOW = (
    "#D55E00",
    "#0072B2",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
    "#F0E442",
)
INK, GREY, PALE = "#222222", "#777777", "#DDDDDD"
SERIES = (RED, BLUE, GREEN, ORANGE, PURPLE, SKY, INK, GREY)
WIDTH = 7.2
"""Inches: two columns of a journal."""


_SETTINGS: dict[Any, Any] = {
    "font.family": "DejaVu Sans",
    "font.size": 9.6,
    "pdf.fonttype": 42,
    "axes.axisbelow": True,
    "axes.linewidth": 0.7,
    "grid.linewidth": 0.8,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 4.8,
    "lines.solid_capstyle": "round",
    "patch.linewidth": 0.8,
    **dict.fromkeys(["axes.spines.top", "axes.spines.right"], False),
    **dict.fromkeys(["axes.titlesize", "axes.labelsize"], 9),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 8),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 4.8),
    **dict.fromkeys(["text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
}


def panels(
    title: str, height: float, rows: int = 1, columns: int = 1, width: float = WIDTH, **options: Any
) -> tuple[Figure, NDArray]:
    """A titled figure and its axes, (rows, columns). No matplotlibrc or backend of the user's affects it."""
    matplotlib.rcdefaults()
    matplotlib.rcParams.update(_SETTINGS)
    figure = Figure(figsize=(width, height), layout="constrained")
    FigureCanvasAgg(figure)
    figure.suptitle(title, fontsize=9.5, wrap=True)
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def literal(text: object, width: int = 0) -> str:
    """A user's text, safe from Matplotlib's mathematics, and wrapped if a width is given."""
    return (textwrap.fill(str(text), width) if width else str(text)).replace("$", r"\$")


def letter(axes: Iterable[Axes], titles: Iterable[str]) -> None:
    for index, (axis, title) in enumerate(zip(axes, titles, strict=True)):
        mark = ascii_lowercase[index % 26] * (1 + index // 26)
        axis.set_title(rf"$\mathbf{{({mark})}}$ {title}", loc="left")


def legend_beside(axis: Axes) -> None:
    axis.legend(loc="center left", bbox_to_anchor=(1.0, 0.5), handlelength=1.6)


def legend_below(figure: Figure, *axes: Axes, columns: int = 4) -> None:
    entries = {
        label: handle
        for axis in axes
        for handle, label in zip(*axis.get_legend_handles_labels(), strict=True)
    }
    if entries:
        figure.legend(
            entries.values(), entries.keys(), loc="outside lower center", ncols=min(len(entries), columns)
        )


def notice(axis: Axes, text: str) -> None:
    """Say why a panel is empty."""
    axis.text(0.5, 0.5, text, transform=axis.transAxes, ha="center", va="center", color=GREY)


def as_png(figure: Figure, dpi: int) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=dpi)
    return buffer.getvalue()


def as_pdf(figure: Figure) -> bytes:
    """Of a figure that has been drawn once, with no date in it. Its layout is most of the work, and stays."""
    figure.set_layout_engine(None)
    figure.savefig(buffer := io.BytesIO(), format="pdf", dpi=300, metadata={"CreationDate": None})
    return buffer.getvalue()


def save(figure: Figure, stem: str | Path | None) -> None:
    """Show it, in a notebook. Given a `stem`, write `stem`.png and `stem`.pdf, with no date in them."""
    picture = as_png(figure, 200)
    if "ipykernel" in sys.modules:
        from IPython.display import Image, display

        display(Image(picture, retina=True))
    if stem is not None:
        Path(stem).parent.mkdir(parents=True, exist_ok=True)
        Path(f"{stem}.png").write_bytes(picture)
        Path(f"{stem}.pdf").write_bytes(as_pdf(figure))
