"""What all figures share: type, a colour-blind-safe palette (Okabe and Ito), panel letters and saving."""

from collections.abc import Iterable
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import matplotlib.pyplot as plt
import seaborn as sns
from matplotlib.axes import Axes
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


def panels(
    title: str, height: float, rows: int = 1, columns: int = 1, width: float = WIDTH, **options: Any
) -> tuple[Figure, NDArray]:
    """A titled figure and its axes, (rows, columns)."""
    sizes = {
        "axes.titlesize": 9,
        "axes.labelsize": 9,
        "xtick.labelsize": 8,
        "ytick.labelsize": 8,
        "legend.fontsize": 8,
    }
    lines = {
        "lines.linewidth": 1.1,
        "axes.linewidth": 0.7,
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    sns.set_theme(
        "paper", "ticks", font="DejaVu Sans", rc=sizes | lines | {"legend.frameon": False, "pdf.fonttype": 42}
    )
    figure, axes = plt.subplots(
        rows, columns, figsize=(width, height), layout="constrained", squeeze=False, **options
    )
    figure.suptitle(title, fontsize=9.5, wrap=True)
    return figure, axes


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


def save(figure: Figure, stem: str | Path | None) -> None:
    """Write `stem`.png and `stem`.pdf, with no date in them. With None, write nothing."""
    if stem is not None:
        Path(stem).parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(f"{stem}.png", dpi=200)
        figure.savefig(f"{stem}.pdf", dpi=300, metadata={"CreationDate": None})
