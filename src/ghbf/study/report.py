"""The reports of `ghbf fit` and `ghbf recover`."""

from collections.abc import Callable
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from ghbf.base.status import MEANING, OK, tally
from ghbf.results.pages import embedded, render
from ghbf.results.style import as_png
from ghbf.results.tables import AVERAGE, model_names, ok_rows
from ghbf.study import plots as plots
from ghbf.task.options import Options

MOST_SUBJECTS_DRAWN = 100
DECISIVE_EXCEEDANCE = 0.95


def _picture(figure: Figure) -> str:
    return embedded(as_png(figure, 150))


def _named(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(name=model_names(table))


def _for_each_model(draw: Callable[[str, pd.DataFrame], Figure], table: pd.DataFrame) -> dict[str, str]:
    return {name: _picture(draw(name, rows)) for name, rows in _named(table).groupby("name", sort=False)}


def _parameters(parameters: pd.DataFrame, widths: pd.DataFrame) -> pd.DataFrame:
    groups = _named(parameters.merge(widths)).groupby(["name", "parameter"], sort=False)
    medians = groups[["estimate", "prior_mean", "prior_sd", "width_ratio"]].median()
    return medians.assign(
        low=groups["estimate"].quantile(0.25), high=groups["estimate"].quantile(0.75)
    ).reset_index()


def _diagnostics(table: pd.DataFrame) -> pd.DataFrame:
    table = _named(table).assign(gap=table["sampled_log_evidence"] - table["log_evidence"])
    return table.groupby("name", sort=False, as_index=False).agg(
        failures=("status", tally),
        gap=("gap", "mean"),
        largest_gap=("gap", lambda gaps: gaps.abs().max()),
        effective=("effective_draws", "min"),
        broken=("broken_draws", "sum"),
    )


def _predictions(table: pd.DataFrame) -> pd.DataFrame:
    """Sums over the subjects for whom every model's prediction is `ok`."""
    complete = _named(table[(table["status"] == OK).groupby(table["subject"]).transform("all")])
    groups = complete.replace({"name": {f"{AVERAGE}/{AVERAGE}": "All, weighted by evidence"}}).groupby(
        "name", sort=False
    )
    return groups[["n_held_out", "chance", "at_map", "averaged"]].sum().assign(n=groups.size()).reset_index()


def _subjects(
    beliefs: pd.DataFrame, fits: pd.DataFrame, group: pd.DataFrame, options: Options
) -> list[dict[str, Any]]:
    """Each learner is drawn with the response that ranks best in the group."""
    drawn = beliefs.merge(
        group.sort_values("rank", kind="stable").drop_duplicates("model")[["model", "response"]]
    )
    result = []
    for subject in fits["subject"].unique()[:MOST_SUBJECTS_DRAWN]:
        mine = drawn[drawn["subject"] == subject]
        result.append(
            {
                "name": subject,
                "picture": _picture(plots.subject_beliefs(mine, options)),
                "sequences": list(mine["sequence"].unique()) if "sequence" in mine else [],
                "trials": len(first := mine.drop_duplicates("trial")),
                "missed": first["choice"].isna().sum() if "choice" in first else 0,
                "fits": _named(fits[fits["subject"] == subject]).to_dict("records"),
            }
        )
    return result


def _fit_values(options: Options, results: dict[str, Any]) -> dict[str, Any]:
    group, fits, predictions = results["group"], results["fits"], results["predictions"]
    parameters = results["parameters"].dropna(subset="lower")
    return {
        "group": _named(group).sort_values("rank", kind="stable").to_dict("records"),
        "decisive": DECISIVE_EXCEEDANCE,
        "comparison": _picture(plots.group_comparison(group, fits)),
        "sensitivity": {
            name: rows.set_index("name").to_dict("index")
            for name, rows in _named(results["sensitivity"]).groupby("variation", sort=False)
        },
        "predictions": _predictions(predictions).to_dict("records") if len(predictions) else [],
        "parameters": _parameters(parameters, results["widths"]).to_dict("records"),
        "pictures": _for_each_model(plots.estimates, parameters),
        "diagnostics": _diagnostics(results["diagnostics"]).to_dict("records"),
        "meanings": {status: MEANING[status] for status in fits["status"].unique()},
        "subjects": _subjects(results["beliefs"], fits, group, options),
        "n_subjects": fits["subject"].nunique(),
    }


def _recovery_values(results: dict[str, Any]) -> dict[str, Any]:
    return {
        "recovery": _named(results["recovery"]).to_dict("records"),
        "pictures": _for_each_model(plots.recovered, ok_rows(results["estimates"])),
        "confusion": {
            name: rows.to_dict("records")
            for name, rows in results["confusion"].groupby("simulated", sort=False)
        },
    }


def study_report(kind: str, options: Options, config: dict[str, Any], results: dict[str, Any]) -> str:
    """`results` holds a result's fields by name. The caller's Matplotlib settings are left as they were."""
    with matplotlib.rc_context():
        values = _fit_values(options, results) if kind == "fit" else _recovery_values(results)
    return render(
        "ghbf.study",
        f"{kind}.html",
        config=config,
        notes=results["notes"],
        warnings=results["warnings"],
        **values,
    )
