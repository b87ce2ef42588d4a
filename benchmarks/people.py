"""Simulated people whose true effects are known. Their model is written out here, apart from ghbf's."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

BLOCK_EFFECT = 0.5
"""On average, the logit of the learning rate is this much higher in the second block."""
TRAIT_SLOPE = -0.3
"""It changes by this much for each standard deviation of the trait."""
TRIALS_BETWEEN_REVERSALS = 20


class People(NamedTuple):
    trials: pd.DataFrame
    covariates: pd.DataFrame
    """A row for each subject, with their `trait`."""


def simulate_people(count: int, length: int, random: np.random.Generator) -> People:
    """Rescorla–Wagner learners who bet, for `length` trials each, on an event whose probability reverses.

    Two effects are truly absent: on average `side` changes nothing, and the trait does not change the effect
    of `block`.
    """
    trait = random.standard_normal(count)
    trait = (trait - trait.mean()) / trait.std(ddof=1)
    parameters = random.normal(loc=[-1, BLOCK_EFFECT, 0, 1.5], scale=[0.8, 0.5, 0.3, 0.5], size=(count, 4))
    logit_rate, block_effect, side_effect, log_inverse_temperature = parameters.T

    # Each of these is (length, count).
    trial = np.broadcast_to(np.arange(length)[:, None], (length, count))
    block = trial >= length // 2
    side = random.random((length, count)) < 0.5
    event_probability = np.where(trial // TRIALS_BETWEEN_REVERSALS % 2, 0.2, 0.8)
    outcomes = random.random((length, count)) < event_probability
    reward_0, reward_1 = random.integers(1, 100, (2, length, count)) / 100
    learning_rate = expit(
        logit_rate + TRAIT_SLOPE * trait + block_effect * (block - 0.5) + side_effect * (side - 0.5)
    )

    choices = np.empty((length, count), bool)
    prediction = np.full(count, 0.5)
    for t in range(length):
        advantage = reward_1[t] * prediction - reward_0[t] * (1 - prediction)
        choices[t] = random.random(count) < expit(np.exp(log_inverse_temperature) * advantage)
        prediction += learning_rate[t] * (outcomes[t] - prediction)

    names = [f"s{index:04}" for index in range(count)]
    trials = pd.DataFrame(
        {
            "subject": np.repeat(names, length),
            "outcome_1": outcomes.T.ravel().astype(int),
            "choice": choices.T.ravel().astype(int),
            "side": side.T.ravel().astype(int),
            "block": block.T.ravel().astype(int),
            "reward_0": reward_0.T.ravel(),
            "reward_1": reward_1.T.ravel(),
        }
    )
    return People(trials, pd.DataFrame({"subject": names, "trait": trait}))


def write_people(file: Path, count: int, length: int) -> pd.DataFrame:
    """Write the trials of simulated people, who are the same on every call, and return them."""
    trials = simulate_people(count, length, np.random.default_rng(1)).trials.drop(columns="side")
    trials.to_csv(file, index=False)
    return trials
