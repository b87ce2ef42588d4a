"""Whole studies of simulated people: how time and memory grow, and whether intervals hold the truth."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from benchmarks.commands import time_command
from benchmarks.people import BLOCK_EFFECT, TRAIT_SLOPE, simulate_people, write_people
from benchmarks.timing import report
from ghbf.jobs.progress import Progress
from ghbf.jobs.workers import map_on_threads
from ghbf.numerics.devices import on_device
from ghbf.study.fitting.population import TrialSet, fit_population
from ghbf.study.prepare.request import prepare_fit
from ghbf.study.settings import StudySettings

COLD_REPEATS = 3


class Truth(NamedTuple):
    """A row of the population table for the learning rate, and the value that it should hold."""

    name: str
    term: str
    predictor: str
    value: float


TRUTHS = [
    Truth("the effect", "block", "mean", BLOCK_EFFECT),
    Truth("the slope", "Intercept", "trait", TRAIT_SLOPE),
    Truth("the null effect", "side", "mean", 0),
    Truth("the null slope", "block", "trait", 0),
]


def large_study() -> None:
    for_few = _time_study(subjects=200)
    for_many = _time_study(subjects=1000)
    ratio = for_many / for_few
    report("  five times the trials", f"{ratio:.1f} times the time", "5", ratio <= 5)


def _time_study(subjects: int, length: int = 1800) -> float:
    """Report on one `ghbf fit`, and give its seconds."""
    with tempfile.TemporaryDirectory() as scratch:
        write_people(Path(scratch, "trials.csv"), subjects, length)
        cost = time_command(Path(scratch), "fit", "trials.csv", "--model", "rw", "--out", "out")
    report(f"{subjects:,} subjects of {length:,} trials", str(cost), "2 GB", cost.gigabytes < 2)
    return cost.seconds


def four_arms_cold(length: int = 200) -> None:
    """The GHBF for one person who chooses among four drifting arms, with nothing compiled yet."""
    random = np.random.default_rng(1)
    log_odds = random.normal(0, 0.25, (length, 4)).cumsum(axis=0)
    outcomes = (random.random((length, 4)) < expit(log_odds)).astype(int)
    choices = []
    values = np.full(4, 0.5)
    for outcome in outcomes:
        choices.append(1 + random.choice(4, p=softmax(5 * values)))
        values += 0.3 * (outcome - values)
    trials = pd.DataFrame(outcomes, columns=[f"outcome_{arm}" for arm in range(1, 5)]).assign(choice=choices)

    seconds = []
    for _ in range(COLD_REPEATS):
        with tempfile.TemporaryDirectory() as scratch:
            trials.to_csv(Path(scratch, "trials.csv"), index=False)
            arguments = ["fit", "trials.csv", "--model", "ghbf", "--response", "choose_arm", "--out", "out"]
            seconds.append(time_command(Path(scratch), *arguments).seconds)
    measured = f"{np.median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f})"
    report(f"The GHBF on four arms, {length} trials, cold", measured, "20 s", np.median(seconds) <= 20)


def _learning_rate_effects(seed: int, options: dict[str, Any]) -> pd.DataFrame:
    """Simulate a group of 30, fit it, and give the population table's rows for the learning rate."""
    people = simulate_people(30, 160, np.random.default_rng([7, seed]))
    common = {
        "models": "rw",
        "vary": "learning_rate ~ block + side",
        "covariates": people.covariates,
        "cores": 1,
        "seed": seed,
    }
    study = prepare_fit(people.trials, StudySettings.for_command("fit", common | options))
    table = fit_population(study, study.specs[0], TrialSet.ALL, Progress()).table
    return table[table["parameter"] == "learning_rate"]


def _coverage(groups: int, **options: Any) -> None:
    fit_group = partial(_learning_rate_effects, options=options)
    with on_device("cpu"):
        first = fit_group(0)  # Alone, so that the threads find the code compiled.
        table = pd.concat([first, *map_on_threads(fit_group, range(1, groups), threads=2)])
    for truth in TRUTHS:
        rows = table[(table["term"] == truth.term) & (table["predictor"] == truth.predictor)]
        share = ((rows["lower"] <= truth.value) & (truth.value <= rows["upper"])).mean()
        measured = (
            f"{share:.1%} of {groups}; mean estimate {rows['estimate'].mean():.2f} for {truth.value}; "
            f"{rows['lower'].isna().sum()} without an interval"
        )
        what = f"{options['method']}: intervals that hold {truth.name}"
        report(what, measured, "90 to 99%", 0.9 <= share <= 0.99)


def coverage_by_laplace() -> None:
    _coverage(100, method="laplace")


def coverage_by_mcmc() -> None:
    _coverage(60, method="mcmc", chains=2, samples=200)
