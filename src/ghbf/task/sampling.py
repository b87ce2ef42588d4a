"""Generating datasets. One depends only on the seed, its own number and the task."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from ghbf.task.generative import Generative
from ghbf.task.schedule import Drift, Task

_STREAMS = ("outcomes", "rewards", "drift", "draws", "states", "particles")


class Datasets(NamedTuple):
    """N datasets of T trials, d arms and m options."""

    numbers: NDArray
    """(N,), counted from 1."""
    probabilities: NDArray
    """(N, T, d): the truth."""
    outcomes: NDArray
    """(N, T, d): 0 or 1."""
    rewards: NDArray
    """(N, T, m)."""

    def take(self, rows: NDArray) -> "Datasets":
        return Datasets(*(array[rows] for array in self))


def stream(seed: int, number: int, purpose: str) -> np.random.Generator:
    """Random numbers of one dataset for one purpose, so that changing one leaves the others alone."""
    return np.random.default_rng(
        np.random.SeedSequence(seed, spawn_key=(int(number), _STREAMS.index(purpose)))
    )


def drifting_logits(drift: Drift, random: np.random.Generator) -> NDArray:
    """(T, d). Any two arms' logits have the configured correlation, and each has the configured deviation."""
    noise = random.standard_normal((drift.trials, drift.arms + 1))
    logits = np.sqrt(drift.correlation) * noise[:, :1] + np.sqrt(1 - drift.correlation) * noise[:, 1:]
    for trial in range(1, drift.trials):
        logits[trial] = (
            drift.persistence * logits[trial - 1] + np.sqrt(1 - drift.persistence**2) * logits[trial]
        )
    return drift.sd * logits


@cache
def exact_count(probability: float, length: int) -> int:
    """⌊length · p⌋ for p as it was written: in floating point, 100 × 0.29 falls short of 29."""
    return int(Fraction(str(probability)) * length)


def _exact_outcomes(task: Task, uniform: NDArray) -> NDArray:
    """(N, T, d): in each block, the trials with the smallest uniform draws get the ones."""
    blocks = np.split(uniform, np.cumsum(task.lengths)[:-1], axis=1)
    return np.concatenate(
        [
            block.argsort(axis=1).argsort(axis=1) < [exact_count(p, block.shape[1]) for p in probabilities]
            for block, probabilities in zip(blocks, zip(*task.probabilities, strict=True), strict=True)
        ],
        axis=1,
    )


def _categories(task: Task, sampling: str, truth: NDArray, uniform: NDArray) -> NDArray:
    """One-hot (N, T, K), from uniform draws (N, T). Exact counts round the running sum of the categories."""
    bounds = truth.cumsum(axis=-1)
    if sampling == "exact_counts":
        blocks = np.split(uniform, np.cumsum(task.lengths)[:-1], axis=1)
        uniform = np.concatenate([block.argsort(axis=1).argsort(axis=1) for block in blocks], axis=1)
        bounds = np.floor(bounds * np.repeat(task.lengths, task.lengths)[:, None] + 1e-9)
    return (uniform[..., None] >= bounds[..., :-1]).sum(axis=-1, keepdims=True) == np.arange(task.arms)


def hidden_states(generative: Generative, seed: int, numbers: Sequence[int]) -> tuple[NDArray, NDArray]:
    """The true x₁ (N, T, d) and x₂ (N, T, n) behind these datasets."""
    return generative.states([stream(seed, number, "states") for number in numbers])


def _truth(task: Task, seed: int, numbers: Sequence[int]) -> NDArray:
    if task.generative:
        return expit(np.multiply(task.generative.slope, hidden_states(task.generative, seed, numbers)[0]))
    if task.drift:
        logits = np.array([drifting_logits(task.drift, stream(seed, n, "drift")) for n in numbers])
        return softmax(logits, axis=-1) if task.categorical else expit(logits)
    return np.broadcast_to(task.schedule(), (len(numbers), task.trials, task.arms))


def generate(task: Task, sampling: str, seed: int, numbers: Sequence[int]) -> Datasets:
    """The datasets with these numbers. `sampling` is 'bernoulli' or 'exact_counts'."""
    truth = _truth(task, seed, numbers)
    uniform = np.array([stream(seed, n, "outcomes").random(truth.shape[1:]) for n in numbers])
    if task.categorical:
        outcomes = _categories(task, sampling, truth, uniform[..., 0])
    else:
        outcomes = _exact_outcomes(task, uniform) if sampling == "exact_counts" else uniform < truth
    offers = task.trials, task.options.count
    picks = np.array([stream(seed, n, "rewards").integers(len(task.rewards), size=offers) for n in numbers])
    return Datasets(
        np.array(numbers), truth, outcomes.astype(np.int8), np.array(task.rewards, dtype=float)[picks]
    )
