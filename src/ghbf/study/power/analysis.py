"""The whole of `ghbf power`: simulating and refitting every batch of studies, and counting the detections.

A study detects an effect if the effect's 95% interval excludes 0. A study without an interval has failed. It
detects nothing, and still counts among the repeats, which are the simulated studies of one size. A study is
doubtful if it has an interval that `ghbf fit` would warn of.

The argument `study` is not one of those. It holds the request: the design, the model and the settings.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ghbf.base.spelling import option
from ghbf.base.status import OK
from ghbf.jobs.progress import Progress, Stage
from ghbf.jobs.workers import map_on_threads
from ghbf.study.output.power_summary import FALSE_POSITIVE_RATE
from ghbf.study.output.results import PowerResult
from ghbf.study.power.effects import effects_of
from ghbf.study.power.refitting import refit_studies
from ghbf.study.power.simulation import Batch, batches_of, simulate_studies
from ghbf.study.prepare.study import Study
from ghbf.study.simulation.world import world_of

_ROW_OF_POWER = ["subjects", "trials", "parameter", "term"]
TOLERATED_DOUBTS = 0.1
"""There is a warning if more than this share of some size's studies are doubtful."""


class _Refitted(NamedTuple):
    studies: pd.DataFrame
    """One batch's rows of studies.csv."""
    notes: list[str]


def run_power(study: Study, progress: Progress) -> PowerResult:
    """Simulate and refit the repeats of every size of study."""
    settings = study.settings
    batches = batches_of(study)
    stage = Stage("Subjects simulated and fitted", total=sum(_subjects_in(batch) for batch in batches))
    n_studies = sum(len(batch.repeats) for batch in batches)
    progress.say(f"Simulating and fitting {n_studies:,} studies of {study.specs[0].name}")

    with progress.track(stage) as tracker:

        def run(batch: Batch) -> _Refitted:
            refitted = _simulate_and_refit(study, batch)
            tracker.advance(stage.name, _subjects_in(batch))
            return refitted

        first = run(batches[0])  # Alone, so that the threads find its code compiled.
        results = [first, *map_on_threads(run, batches[1:], settings.threads)]

    studies = pd.concat([result.studies for result in results], ignore_index=True)
    power = power_table(studies)
    world_notes = world_of(study.observed, settings.feedback, settings.seed).notes
    simulation_notes = next((result.notes for result in results if result.notes), [])
    return PowerResult(
        power=power,
        studies=studies,
        notes=(*study.observed.notes, *world_notes, *simulation_notes),
        warnings=(
            *study.observed.warnings,
            *_population_warnings(study),
            *fit_warnings(power, settings.repeats),
        ),
        _study=study,
    )


def power_table(studies: pd.DataFrame) -> pd.DataFrame:
    """power.csv, from studies.csv. The interval is Wilson's, which also holds near a power of 0 or 1."""
    from scipy.stats import binomtest  # It is slow to import, and `ghbf.fit` imports this module too.

    rows = []
    for names, repeats in studies.groupby(_ROW_OF_POWER, sort=False):
        detections = binomtest(int(repeats["detected"].sum()), len(repeats))
        interval = detections.proportion_ci(method="wilson")
        counts = {
            "power": detections.statistic,
            "lower": interval.low,
            "upper": interval.high,
            "effect": repeats["effect"].iloc[0],
            "n_failed": (repeats["status"] != OK).sum(),
            "n_doubtful": repeats["doubt"].notna().sum(),
        }
        rows.append(dict(zip(_ROW_OF_POWER, names, strict=True)) | counts)
    return pd.DataFrame(rows)


def fit_warnings(power: pd.DataFrame, repeats: int) -> Iterator[str]:
    """What was wrong with the refits, from power.csv. Each warning names its worst row."""
    if power["n_failed"].any():
        worst = power.loc[power["n_failed"].idxmax()]
        yield (
            f"Some fits gave no interval, and count as not detecting the effect: as many as "
            f"{worst['n_failed']:,} of {repeats:,}, {_size_in_words(worst)}. Check with 'ghbf recover' that "
            "this design can identify every parameter."
        )
    if (power["n_doubtful"] > TOLERATED_DOUBTS * repeats).any():
        worst = power.loc[power["n_doubtful"].idxmax()]
        yield (
            f"'ghbf fit' would doubt its own answer in as many as {worst['n_doubtful']:,} of {repeats:,} "
            f"studies, {_size_in_words(worst)}. Their intervals were used as they are. studies.csv gives "
            "the reasons."
        )
    without_effect = power[power["effect"] == 0]
    if (without_effect["lower"] > FALSE_POSITIVE_RATE).any():
        worst = without_effect.loc[without_effect["lower"].idxmax()]
        yield (
            f"The effect of {worst['term']} on {worst['parameter']} is 0, yet {worst['power']:.0%} of "
            f"studies detect it {_size_in_words(worst)}. The test may be too liberal there. To rule out "
            f"chance, raise {option('repeats')} and change {option('seed')}."
        )


def _subjects_in(batch: Batch) -> int:
    return batch.subjects * len(batch.repeats)


def _simulate_and_refit(study: Study, batch: Batch) -> _Refitted:
    simulated = simulate_studies(study, batch)
    table = refit_studies(study, simulated, batch.repeats)
    table.insert(0, "subjects", batch.subjects)
    table.insert(1, "trials", batch.trials)
    notes = [f"Among {_subjects_in(batch):,} of the subjects: {note}" for note in simulated.subjects.notes]
    return _Refitted(table, notes)


def _size_in_words(row: pd.Series) -> str:
    return f"with {row['subjects']:,} subjects and {row['trials']:,} trials"


def _population_warnings(study: Study) -> Iterator[str]:
    """Power depends on how much people differ, so a population that nobody measured is a guess."""
    fitted = study.specs[0].prior
    simulated = study.population[0].prior
    if simulated.as_overrides() == fitted.as_overrides():
        yield (
            "The subjects were drawn from the priors, which are only a guess at how much people differ. For "
            "people like yours, give the priors.yaml of a pilot's hierarchical fit as "
            f"{option('population')}."
        )
    effects = effects_of(study)
    if not study.settings.difference and not np.any([effect.size for effect in effects]):
        yield (
            f"Every term of {option('vary')} has a mean of 0, so there is no effect to detect. Give a term "
            f"its mean in {option('population')}."
        )
