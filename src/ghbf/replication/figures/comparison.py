"""Figures 9 to 11: M1 against M2 over all datasets."""

from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from ghbf.base.status import tally
from ghbf.replication.analysis_tables import AnalysisTables
from ghbf.replication.comparison.bayes_factors import BANDS, band_counts
from ghbf.replication.figures.labels import arm_titles, chance_label, trial_axes
from ghbf.results.style import BLUE, GREY, INK, RED, SERIES, legend_below, letter, literal, notice, panels
from ghbf.results.tables import ok_rows

_NOTHING = "No dataset has two ok fits."
_MOST_LINES = 200


def mean_beliefs(analysis: AnalysisTables) -> Figure:
    task, beliefs, fits = analysis.task, analysis.table("beliefs"), analysis.table("fits")
    title = f"Beliefs after each outcome ({literal(analysis.title)}, {len(analysis.comparison):,} datasets)"
    models = list(dict.fromkeys([*analysis.rivals, *beliefs["model"]]))
    for model in models:
        if failures := tally(fits.loc[fits["model"] == model, "status"]):
            title += f"\nLeft out for {analysis.label(model)}: {failures}"
    figure, axes = panels(title, 1.1 + 1.7 * task.arms, task.arms, sharex=True)
    for arm, axis in enumerate(axes[:, 0], start=1):
        mine = beliefs[(beliefs["arm"] == arm)].set_index("trial")
        for model, colour, dashes in zip(models, cycle(SERIES), cycle(("-", "--", "-.", ":"))):
            mean, sd = (mine.loc[mine["model"] == model, column] for column in ("mean", "sd"))
            axis.fill_between(mean.index, mean - sd, mean + sd, color=colour, alpha=0.2, linewidth=0)
            axis.plot(mean, color=colour, linestyle=dashes, label=f"{analysis.label(model)}: mean ± sd")
        truth = mine.groupby("trial")["truth"].first()
        axis.step(
            truth.index,
            truth,
            where="mid",
            color=INK,
            linewidth=0.8,
            label="Truth" if task.has_blocks else "Mean truth",
        )
        axis.set(ylim=(-0.06, 1.06), yticks=[0, 0.5, 1], ylabel=chance_label(task))
    trial_axes(axes, task)
    letter(axes.flat, arm_titles(task))
    legend_below(figure, axes[0, 0], columns=3 if len(models) == 2 else 2)
    return figure


def regrets(analysis: AnalysisTables) -> Figure:
    regret = analysis.paired("fits", "regret")
    figure, axes = panels(f"Regret ({literal(analysis.title)}, {analysis.coverage()})", 3.7, 1, 2)
    (summary, pairs), (one, two) = axes[0], regret.to_numpy().T
    lines = regret.head(_MOST_LINES).T.to_numpy()
    for index, line in enumerate(lines.T):
        label = "One dataset" + (f" (first {_MOST_LINES})" if len(regret) > _MOST_LINES else "")
        summary.plot([0.15, 0.85], line, color=GREY, alpha=0.3, linewidth=0.5, label=None if index else label)
    labels = []
    for place, (model, colour) in enumerate(zip(analysis.rivals, (RED, BLUE), strict=True)):
        mean, sd = regret[model].mean(), regret[model].std()
        summary.errorbar(
            place, mean, sd, fmt="os"[place], color=colour, capsize=4, label=f"M{place + 1}: mean ± sd"
        )
        numbers = " ± ".join(f"{number:.3f}" for number in (mean, sd) if not np.isnan(number))
        labels.append(f"{analysis.label(model)}\n{numbers}")
    summary.set(xlim=(-0.4, 1.4), xticks=[0, 1], xticklabels=labels, ylabel="Regret")
    pairs.scatter(one, two, s=9, color=INK, alpha=0.6, linewidths=0, rasterized=len(regret) > 1000)
    pairs.set(xlabel="Regret of M1", ylabel="Regret of M2")
    if regret.empty:
        notice(summary, _NOTHING)
    else:
        span = [regret.min(axis=None), regret.max(axis=None)]
        pairs.plot(span, span, color=GREY, linestyle="--", linewidth=0.8, label="Equal regret")
    letter(axes.flat, ["Each model", f"M1 is lower on {(one < two).sum():,} of {len(regret):,}"])
    legend_below(figure, summary, pairs)
    return figure


def bayes_factors(analysis: AnalysisTables) -> Figure:
    compared = ok_rows(analysis.comparison)
    figure, axes = panels(
        f"Bayes factors ({literal(analysis.title)}, {analysis.coverage()})", 3.6, 1, 2, sharey=True
    )
    names = {"ln_bf": "BF", "ln_bf_bic": r"$\mathrm{BF_{BIC}}$"}
    for axis, (column, name) in zip(axes.flat, names.items(), strict=True):
        counts = band_counts(compared[column].to_numpy())
        shares = 100 * counts / max(len(compared), 1)
        for side, model, colour, hatch in ((slice(4), 1, BLUE, "///"), (slice(4, 8), 0, RED, "")):
            label = f"Favours {analysis.label(analysis.rivals[model])}"
            bars = axis.bar(
                BANDS[side], shares[side], color=colour, hatch=hatch, edgecolor="white", label=label
            )
            axis.bar_label(bars, [f"{count:,}" if count else "" for count in counts[side]], fontsize=8)
        axis.set_xticks(range(len(BANDS)), BANDS, rotation=40, ha="right", rotation_mode="anchor")
        axis.set(xlabel=name, ylim=(0, 108))
        if compared.empty:
            notice(axis, _NOTHING)
    axes[0, 0].set_ylabel("Share of datasets (%)")
    means = (f"Mean ln {name} = {compared[column].mean():.2f}" for column, name in names.items())
    letter(axes.flat, names.values() if compared.empty else (text.replace("-", "−") for text in means))
    legend_below(figure, axes[0, 0])
    return figure
