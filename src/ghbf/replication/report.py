"""The replication report: the claims, the figures, what they rest on, and the archive."""

from pathlib import Path
from typing import Any

import pandas as pd

from ghbf.replication.analysis_tables import AnalysisTables, grouped_by_base
from ghbf.replication.comparison.claims import CLAIMS, FAILS, HOLDS, INCONCLUSIVE, NOT_TESTED
from ghbf.results.pages import render
from ghbf.results.tables import read_table

FIGURES = {
    1: ("The perceptual model: volatility drives tendency, and tendency drives the outcomes.", "task.json"),
    2: (
        "One trial: rewards are offered, a choice is made, the arms are revealed and the score grows.",
        "task.json",
    ),
    3: ("Each arm's true probability of outcome 1.", "schedule.csv"),
    4: ("The agent: predictions and rewards give expected rewards, and those a choice.", "task.json"),
    5: (
        "M1's belief about each arm's tendency on the example dataset, with its prediction error.",
        "example.csv",
    ),
    6: ("M1 on the example dataset: rewards, predictions, choices and score.", "example.csv"),
    7: ("M1's belief about volatility on the example dataset, with its prediction errors.", "example.csv"),
    8: ("M1 beside the informed agent, which knows the true probabilities.", "example.csv"),
    9: ("Mean and deviation of both models' beliefs over datasets (Eq. 40).", "beliefs.csv"),
    10: ("Regret of both models (Eqs. 39 and 41), and the paired datasets.", "fits.csv"),
    11: (
        "Bayes factors (Eqs. 42 and 43) in the bands of Table A1. Numbers on bars count datasets.",
        "comparison.csv",
    ),
}


def _headline(verdicts: pd.Series) -> str:
    """Such as '5 hold, 2 do not hold, 1 is inconclusive'."""
    words = {
        HOLDS: ("holds", "hold"),
        FAILS: ("does not hold", "do not hold"),
        INCONCLUSIVE: ("is inconclusive", "are inconclusive"),
        NOT_TESTED: ("was not tested", "were not tested"),
    }
    counts = verdicts.value_counts().to_dict()
    return ", ".join(
        f"{counts[verdict]} {forms[counts[verdict] > 1]}"
        for verdict, forms in words.items()
        if verdict in counts
    )


def _archive(root: Path) -> dict[str, Any]:
    fits = read_table(root / "archive" / "fits.csv")
    gaps = [
        {"model": model, "n": len(table), "n_failed": table["log_evidence"].isna().sum()}
        | {
            name: (table[name] - table[f"stored_{name}"]).abs().max()
            for name in ("log_joint", "log_evidence", "regret")
        }
        for model, table in fits.groupby("model")
        if "status" in fits
    ]
    return {
        "gaps": gaps,
        "stored": len(fits),
        "evidence": read_table(root / "archive" / "evidence.csv").to_dict("records"),
    }


def replication_report(
    root: Path, seed: int, descriptions: dict[str, str], analyses: list[str], drawn: list[str], archive: bool
) -> str:
    claims = read_table(root / "claims.csv").fillna({"otherwise": ""})
    details = root / "robustness_details.csv"
    return render(
        "ghbf.replication",
        "replication.html",
        root=root,
        seed=seed,
        descriptions=descriptions,
        analyses={name: AnalysisTables(root / name) for name in analyses},
        drawn=drawn,
        claims=CLAIMS,
        results=claims.set_index(["claim", "analysis"]).to_dict("index"),
        contested=[
            name for name, table in claims.groupby("claim") if {HOLDS, FAILS} <= set(table["verdict"])
        ],
        headlines={name: _headline(table["verdict"]) for name, table in claims.groupby("analysis")},
        summary=read_table(root / "summary.csv").to_dict("records"),
        variations=grouped_by_base(read_table(details)).to_dict("records") if details.exists() else [],
        figures=FIGURES,
        archive=_archive(root) if archive else None,
    )
