"""A model's likelihood, compiled, for many datasets and parameter vectors at once.

A parameter vector ξ holds the model's k free parameters on their unbounded scale, and a `Layout` turns it
into the named values that the model reads. Each dataset has S sequences of T trials. A model "breaks down"
where it gives an impossible number, such as NaN, and its likelihood there is 0.

The compiled code is in `programs`. It takes batches of a fixed size, and trials that are padded to a standard
length. So one compilation serves any number of datasets, and all lengths that are nearly the same.
"""

from collections.abc import Callable
from copy import copy
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from ghbf.errors import InputError
from ghbf.inference import programs
from ghbf.inference.padded_trials import (
    TrialBatches,
    is_present,
    padded_in_time,
    padded_trials,
    without_padding,
)
from ghbf.inference.priors import Layout
from ghbf.inference.programs import SimulatedTrials
from ghbf.models.environment import SimulatedTask
from ghbf.models.loop import Trace
from ghbf.models.model import Model
from ghbf.models.step import Simulation
from ghbf.models.totals import WholeAndEarlier
from ghbf.numerics.batches import in_batches
from ghbf.task.trials import Trials

NUMBERS_IN_A_BATCH = 20_000_000
"""Roughly how many numbers one batch may hold for its gradient."""
MOST_NUMBERS = 700_000_000
"""The limit for one dataset. A gradient stores the belief of every trial, and so many numbers take 5.6 GB."""
BATCHES_OF_ONE_DATASET = 4
"""Importance sampling evaluates many points on one dataset. They need no gradient, and so little memory, and
this many batches of them go together."""


class Likelihood:
    """The likelihood of N datasets under one model, as a function of its k free parameters.

    Each method takes R `points` ξ (R, k), and for each point the index of its dataset in `datasets` (R).
    """

    def __init__(self, model: Model, layout: Layout, trials: Trials, batch_size: int | None = None) -> None:
        self.model = model
        self.layout = layout
        self.trials = trials
        self.batch_size = batch_size or _best_batch_size(model, layout, trials)
        self._batches = TrialBatches(trials)
        self._gradient_program = programs.gradient_program(model, layout)
        self._held_values = np.full(len(layout.labels), np.nan)  # NaN for each parameter that is not held.
        self._offsets: NDArray | None = None

    def __len__(self) -> int:
        return len(self.trials.outcomes)

    def holding(self, places: NDArray, values: NDArray) -> "Likelihood":
        """The likelihood of the other parameters, when those at these places of ξ are held at `values`."""
        other = copy(self)
        other._held_values = self._held_values.copy()
        other._held_values[places] = values
        return other

    def shifted(self, offsets: NDArray | None) -> "Likelihood":
        """The same likelihood, which now adds each dataset's offset (N, k) to a point before evaluating it.

        Subjects whose prior means differ by their covariates can then all be fitted under one prior.
        """
        other = copy(self)
        other._offsets = offsets
        return other

    def value(self, points: NDArray, datasets: NDArray) -> NDArray:
        """The log likelihoods (R), which are −∞ where the model breaks down."""
        evaluate = programs.value_program(self.model, self.layout)

        def run_batch(xi: NDArray, indices: NDArray) -> jax.Array:
            return evaluate(xi, self._batches.take(indices))

        return in_batches(run_batch, self.batch_size, self._whole_xi(points, datasets), datasets)

    def value_and_gradient(self, points: NDArray, datasets: NDArray) -> tuple[NDArray, NDArray]:
        """The log likelihoods (R) and their gradients (R, k). If either is not finite they are −∞ and 0."""

        def run_batch(xi: NDArray, indices: NDArray) -> tuple[Any, Any]:
            return self._gradient_program(xi, self._batches.take(indices))

        value, gradient = in_batches(run_batch, self.batch_size, self._whole_xi(points, datasets), datasets)
        gradient = gradient[:, self._is_free]
        usable = np.isfinite(value) & np.isfinite(gradient).all(axis=1)
        return np.where(usable, value, -np.inf), np.where(usable[:, None], gradient, 0.0)

    def on_one_dataset(
        self, points: NDArray, dataset: int, earlier: "Likelihood | None" = None
    ) -> WholeAndEarlier:
        """The log likelihoods of many points on the same dataset, which is quicker than `value`.

        To predict held-out trials, the likelihood of the trials before them is needed too. It comes from the
        same pass, at no further cost. `earlier` holds those first trials of each sequence, as `Trials.only`
        gives them. Only their number is read from it.
        """
        evaluate = programs.one_dataset_program(self.model, self.layout)
        trials = self._batches.take_one(dataset)
        earlier_trials = self.trials if earlier is None else earlier.trials
        earlier_lengths = is_present(earlier_trials)[dataset].sum(axis=-1)

        def run_batch(xi: NDArray) -> WholeAndEarlier:
            return evaluate(xi, trials, earlier_lengths)

        xi = self._whole_xi(points, np.full(len(points), dataset))
        return in_batches(run_batch, BATCHES_OF_ONE_DATASET * self.batch_size, xi)

    def trace(self, points: NDArray, datasets: NDArray, select: Callable[[Trace], Any] | None = None) -> Any:
        """What the model predicts and believes on each trial: a `Trace` of NumPy arrays (R, S, T, ...).

        To save memory, `select` may pick from each batch's trace the arrays that are needed.
        """
        run = programs.trace_program(self.model, self.layout)

        def run_batch(xi: NDArray, indices: NDArray) -> Any:
            trace = without_padding(run(xi, padded_trials(self.trials.take(indices))), self.trials)
            return select(trace) if select else trace

        return in_batches(run_batch, self.batch_size, self._whole_xi(points, datasets), datasets)

    def simulate(
        self, points: NDArray, datasets: NDArray, task: SimulatedTask, uniform: NDArray
    ) -> SimulatedTrials:
        """Let the model play these datasets' trials. `uniform` (R, S, T) holds the random numbers."""
        run = programs.simulation_program(self.model, self.layout, task.environment)

        def run_batch(xi: NDArray, indices: NDArray, uniform: NDArray) -> SimulatedTrials:
            schedule, responds = jax.tree.map(lambda array: array[indices], (task.schedule, task.responds))
            simulation = padded_in_time(Simulation(schedule, responds, uniform))
            simulated = run(xi, padded_trials(self.trials.take(indices)), simulation)
            return simulated._replace(trial=without_padding(simulated.trial, self.trials))

        return in_batches(run_batch, self.batch_size, self._whole_xi(points, datasets), datasets, uniform)

    @property
    def _is_free(self) -> NDArray:
        return np.isnan(self._held_values)

    def _whole_xi(self, points: NDArray, datasets: NDArray) -> NDArray:
        """The points, with the held parameters filled in and then the offsets added."""
        xi = np.tile(self._held_values, (len(points), 1))
        xi[:, self._is_free] = points
        return xi if self._offsets is None else xi + self._offsets[datasets]


def _best_batch_size(model: Model, layout: Layout, trials: Trials) -> int:
    """A batch large enough to fill the CPU's vector registers, and small enough to fit in memory."""
    sizes = programs.sizes_of_belief(model, layout)
    trial_count = trials.choices[0].size
    if sum(sizes) * trial_count > MOST_NUMBERS:
        raise InputError(
            f"With {model.options.learned_arms} arms, {model.learner.name} is limited to "
            f"{MOST_NUMBERS // sum(sizes):,} trials in a dataset or subject, and there are {trial_count:,}."
        )

    # These sizes were chosen by timing. A large matrix fills the registers with fewer datasets.
    if not programs.has_large_matrices(model, layout):
        for_speed = 32
    elif max(sizes) <= 100:
        for_speed = 8
    else:
        for_speed = 4
    # A rough estimate of what a gradient stores for one trial.
    numbers_per_trial = max(20 * model.options.arms, sum(sizes) // (1 if model.options.stimuli else 4))
    for_memory = NUMBERS_IN_A_BATCH // (trial_count * numbers_per_trial)
    return max(1, min(for_speed, for_memory))
