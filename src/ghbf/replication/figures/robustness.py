"""One figure of what the conclusions rest on: every analysis and its variations."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ghbf.replication.analysis_tables import grouped_by_base
from ghbf.replication.comparison.bayes_factors import DECISIVE
from ghbf.results.style import BLUE, GREEN, GREY, INK, RED, legend_below, letter, literal, panels


def variations(details: pd.DataFrame) -> Figure:
    table = grouped_by_base(details)
    rows, used = np.arange(len(table)), table["n_datasets"] - table["n_failed"]
    figure, axes = panels(
        "What the conclusions rest on", 1.9 + 0.28 * len(table), 1, 3, width=9.6, sharey=True
    )
    evidence, counts, regret = axes[0]

    evidence.axvspan(-DECISIVE, DECISIVE, color="#E4E4E4", linewidth=0, label="BF from 1/100 to 100")
    evidence.errorbar(
        table["mean_ln_bf"],
        rows,
        xerr=table["sd_ln_bf"],
        fmt="o",
        color=INK,
        markersize=3.5,
        label="Mean ± sd",
    )
    evidence.set_xlabel("ln BF (above 0 favours M1)")
    counts.plot(100 * table["n_bf_over_100"] / used, rows, "D", color=GREEN, markersize=3.5, label="BF > 100")
    bic = r"$\mathrm{BF_{BIC}}$ > 100"
    counts.plot(
        100 * table["n_bf_bic_over_100"] / used,
        rows,
        "o",
        color=INK,
        markersize=7.5,
        markerfacecolor="none",
        label=bic,
    )
    counts.set(xlim=(-8, 108), xlabel="Share of datasets (%)")
    regret.plot(
        table["mean_regret_2"], rows, "s", color=BLUE, markersize=6, markerfacecolor="none", label="M2"
    )
    regret.plot(table["mean_regret_1"], rows, "o", color=RED, markersize=3.5, label="M1")
    regret.set_xlabel("Mean regret")

    names = [
        literal(
            textwrap.shorten(title, 110, placeholder=" …") + (f" ({failed} failed)" if failed else ""), 62
        )
        for title, failed in zip(table.get("title", table["analysis"]), table["n_failed"], strict=True)
    ]
    evidence.set_yticks(rows, names)
    evidence.set_ylim(len(table) - 0.4, -0.6)
    for label, variation in zip(evidence.get_yticklabels(), table["variation"], strict=True):
        label.set_fontweight("normal" if variation else "bold")
    for axis in axes.flat:
        axis.grid(axis="y", color="#EEEEEE")
        for row in rows[1:][~table["variation"].to_numpy()[1:]]:
            axis.axhline(row - 0.5, color=GREY, linewidth=0.6)
    letter(axes.flat, ["Evidence", "Decisive for M1", "Regret"])
    legend_below(figure, *axes.flat)
    return figure
