"""The short forms in which Python and a notebook show the result of a fit: one line, or a summary in HTML."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ghbf.base.status import OK
from ghbf.results.pages import render
from ghbf.results.tables import model_names
from ghbf.results.wording import counted
from ghbf.study.cell_labels import levels_in
from ghbf.study.output import layout, summaries
from ghbf.study.output.conclusion import conclude_from

if TYPE_CHECKING:
    from ghbf.study.output.results import FitResult

_MOST_ROWS = 15
_MOST_WARNINGS = 3


def fit_in_a_line(result: FitResult) -> str:
    """Such as '20 subjects; rw/bet, hgf/bet; 39 of 40 fits ok; 1 warning'."""
    fits = result.fits
    parts = [
        counted(fits["subject"].nunique(), "subject"),
        ", ".join(model_names(result.group)),
        f"{(fits['status'] == OK).sum():,} of {counted(len(fits), 'fit')} ok",
        counted(len(result.warnings), "warning"),
    ]
    return "; ".join(parts)


def fit_as_html(result: FitResult) -> str:
    """The verdict on the models, the first warnings, and the leading model's parameters."""
    conclusion = conclude_from(result)
    is_hierarchical = not result.means.empty
    if is_hierarchical:
        means = result.means[model_names(result.means) == conclusion.leader]
        n_rows = len(means)
        is_crossed = means["cell"].map(lambda label: len(levels_in(label)) > 1).astype(bool)
        if len(means) > _MOST_ROWS:
            means = means[~is_crossed]
        rows = list(means[["parameter", "cell", "estimate", "lower", "upper"]].itertuples(index=False))
    else:
        estimates = summaries.summarise_parameters(result.parameters.dropna(subset="lower"), result.widths)
        rows = [
            (summary.parameter, "all", summary.estimate, summary.lower_quartile, summary.upper_quartile)
            for summary in estimates
            if summary.model == conclusion.leader
        ]
        n_rows = len(rows)
    return render(
        "ghbf.study.output",
        "overview.html",
        heading=fit_in_a_line(result),
        conclusion=conclusion,
        warnings=result.warnings[:_MOST_WARNINGS],
        n_more_warnings=max(len(result.warnings) - _MOST_WARNINGS, 0),
        is_hierarchical=is_hierarchical,
        rows=rows[:_MOST_ROWS],
        n_more_rows=n_rows - len(rows[:_MOST_ROWS]),
        tables=[name for name in layout.TABLES["fit"] if not getattr(result, name).empty],
    )
