"""Simulated subjects: parameters drawn from a prior, and choices drawn from the model."""

import zlib
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ghbf.base import limits
from ghbf.base.locations import WORKFLOW
from ghbf.base.settings import read_settings
from ghbf.errors import InputError
from ghbf.inference.likelihood import Likelihood
from ghbf.models.responses.base import find_response
from ghbf.study.candidates import Candidate
from ghbf.study.observed import Observed
from ghbf.task.agents import draw_choices
from ghbf.task.sampling import generate
from ghbf.task.schedule import Task
from ghbf.task.tables import as_table

MOST_ROUNDS = 100


class Simulated(NamedTuple):
    observed: Observed
    xi: NDArray
    """(N, k): the truth."""
    notes: list[str]
    """A line that counts the draws that broke the learner down, if any did."""


def default_design(response: str, subjects: int, seed: int) -> pd.DataFrame:
    """The paper's task with rewards scaled to 1: both arms for a choice of arm, and the first for a bet."""
    task = read_settings(WORKFLOW / "config" / "default.yaml")["task"] | {"rewards": [0.25, 0.5, 0.75, 1]}
    if find_response(response)[0].chooses_arm:
        task["response"] = "choose_arm"
    else:
        task["probabilities"] = task["probabilities"][:1]
    chosen = Task(**task)
    table = as_table(generate(chosen, "bernoulli", seed, range(1, subjects + 1)), chosen.options)
    return table.rename(columns={"dataset": "subject"}).filter(regex="^(subject|outcome|reward)")


def repeat_design(design: Observed, subjects: int) -> Observed:
    """New subjects take the design's subjects' trials in turn."""
    own = [table for _, table in design.table.groupby("subject", sort=False)]
    tables = [own[index % len(own)] for index in range(subjects)]
    if sum(map(len, tables)) > limits.ROWS:
        raise InputError(
            f"{subjects:,} subjects exceed the limit of {limits.ROWS:,} trials in all. Ask for fewer."
        )
    names = [f"sim{index + 1:03}" for index in range(subjects)]
    table = pd.concat(tables, ignore_index=True).assign(subject=np.repeat(names, list(map(len, tables))))
    return Observed.of(table, design.options)


def simulate_subjects(design: Observed, candidate: Candidate, seed: int) -> Simulated:
    """New choices for every subject of the design. A choice that is missed there is missed here."""
    model, prior = candidate
    random = np.random.default_rng([seed, zlib.crc32(candidate.name.encode())])
    likelihood, everyone = Likelihood(model, prior.layout, design.trials), np.arange(len(design.subjects))
    xi, pending, redrawn = np.empty((len(everyone), len(prior.mean))), everyone, 0
    for _ in range(MOST_ROUNDS):
        xi[pending] = prior.draw(random, len(pending))
        pending = pending[np.isinf(likelihood.value(xi[pending], pending))]
        redrawn += len(pending)
        if not len(pending):
            break
    else:
        raise InputError(f"{candidate.name} broke down on {MOST_ROUNDS} draws running. Give it other priors.")
    chances = likelihood.summarise(lambda trace: trace.choice_probabilities, xi, everyone)[design.places]
    choices = draw_choices(chances, random.random(len(chances))) + design.options.codes[0]
    missed = design.table.filter(regex="^(choice|reward_)").isna().any(axis=1)
    notes = [f"{candidate.name} broke down on {redrawn:,} draws, which were replaced."] if redrawn else []
    return Simulated(
        Observed(design.table.assign(choice=np.where(missed, np.nan, choices)), design.options), xi, notes
    )


def with_truth(simulated: Simulated, candidate: Candidate) -> pd.DataFrame:
    """The trials, with a column `true_<parameter>` for each free parameter."""
    layout, observed = candidate.prior.layout, simulated.observed
    truth = layout.natural(simulated.xi)[observed.places[0]]
    table = observed.table.assign(
        **{f"true_{name}": truth[:, place] for place, name in enumerate(layout.labels)}
    )
    return table.astype(dict.fromkeys(table.filter(regex="^(outcome_|choice)"), "Int64"))
