"""A sweep's evidence and regret against its first key, with a line for each value of the others."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ghbf.replication.comparison.bayes_factors import DECISIVE
from ghbf.replication.figures.labels import key_in_words
from ghbf.results.style import BLUE, GREEN, INK, RED, SERIES, legend_below, letter, literal, panels


def grid(table: pd.DataFrame, title: str) -> Figure:
    first, *others = table.columns[: table.columns.get_loc("analysis")]
    values, used = table[first], (table["n_datasets"] - table["n_failed"]).replace(0, np.nan)
    numeric = values.dtype.kind in "if"
    table = table.assign(x=values if numeric else pd.factorize(values)[0], used=used)
    lines = (
        list(table.sort_values("x", kind="stable").groupby(others, sort=False, dropna=False))
        if others
        else [((), table.sort_values("x"))]
    )
    figure, axes = panels(literal(title), 3.3 + 0.16 * len(lines) // 2, 1, 3, width=9, sharex=True)
    evidence, shares, regret = axes[0]
    evidence.axhspan(-DECISIVE, DECISIVE, color="#E4E4E4", linewidth=0, label="BF from 1/100 to 100")
    for (at, rows), colour, dashes in zip(lines, cycle(SERIES), cycle(["-"] * 8 + ["--"] * 8 + [":"] * 8)):
        name = literal(
            ", ".join(f"{key_in_words(key)} {value}" for key, value in zip(others, at, strict=True))[:80]
        )

        line: dict[str, Any] = {"linestyle": dashes, "markersize": 4.5}
        evidence.errorbar(
            rows["x"],
            rows["mean_ln_bf"],
            rows["sd_ln_bf"],
            marker=".",
            color=colour if others else INK,
            label=name or "Mean ± sd",
            **line,
        )
        for axis, y, marker, own, label in (
            (shares, 100 * rows["n_bf_over_100"] / rows["used"], "D", GREEN, "BF > 100"),
            (shares, 100 * rows["n_bf_bic_over_100"] / rows["used"], "^", INK, r"$\mathrm{BF_{BIC}}$ > 100"),
            (regret, rows["mean_regret_per_trial_1"], "o", RED, "M1"),
            (regret, rows["mean_regret_per_trial_2"], "s", BLUE, "M2"),
        ):
            fill = "none" if marker in "s^" else None
            axis.plot(
                rows["x"], y, marker=marker, markerfacecolor=fill, color=colour if others else own, **line
            )
            axis.plot([], marker, markerfacecolor=fill, color=INK if others else own, label=label)
    if numeric and values.min() > 0 and values.max() >= 10 * values.min():
        evidence.set_xscale("log")
    ticks = table.drop_duplicates("x").iloc[:: -(-table["x"].nunique() // 8)]
    labels = [f"{value:g}" if numeric else literal(str(value)[:30], 12) for value in ticks[first]]
    for axis, label in zip(
        axes.flat,
        ("ln BF (above 0 favours M1)", "Share of datasets (%)", "Mean regret per trial"),
        strict=True,
    ):
        axis.set_xticks(ticks["x"], labels)
        axis.minorticks_off()
        axis.set(xlabel=literal(key_in_words(first).capitalize()), ylabel=label)
    shares.set_ylim(-5, 105)
    if failed := table["n_failed"].sum():
        figure.suptitle(
            f"{literal(title)} (left out: {failed:,} failed of {table['n_datasets'].sum():,} datasets)",
            fontsize=9.5,
        )
    letter(axes.flat, ["Evidence", "Decisive for M1", "Regret"])
    legend_below(figure, *axes.flat, columns=3 if others else 6)
    return figure
