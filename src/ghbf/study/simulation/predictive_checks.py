"""Posterior predictive checks: what people did, beside what their fitted models do on the same trials.

A replicate is one simulation of the whole study, with each subject's parameters drawn from its posterior.
The model either runs freely, or responds one step ahead of each person's real history: see `check_method`.

One step ahead, each statistic rests on a sum over trials of a function of the past and the present response.
Under the true model, the people's sum minus its expectation given their histories is a martingale. Its
variance is the sum of the trials' conditional variances, which is just how much the replicates vary.

A `spec` is a model with its prior, and its response is its rule for behaviour. ξ holds the k free parameters
on their unbounded scales, for each of n subjects.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import groupby, islice
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import jax
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ghbf.base.work_done import report_done
from ghbf.inference.likelihood import Likelihood
from ghbf.inference.model_spec import ModelSpec
from ghbf.jobs.workers import Threads
from ghbf.models.response import CHOICE_CHECKS, QUANTILES, Response
from ghbf.models.trial import Trial, as_shown
from ghbf.study.check_names import FREE_RUN, ONE_STEP, PREDICTION_ERROR
from ghbf.study.prepare.observed import ObservedTrials
from ghbf.study.prepare.report_scale import step_of_scale
from ghbf.study.simulation.check_method import CheckMethod, check_method
from ghbf.study.simulation.check_statistics import (
    Behaviour,
    Grouping,
    LearningCurve,
    Quantiles,
    ReversalCurve,
    Statistic,
    StayAndShift,
    Values,
    groupings_of,
)
from ghbf.study.simulation.replay import drawn_responses, replay_of
from ghbf.study.simulation.report_statistics import Repeats, UpdateCurve
from ghbf.study.simulation.task_statistics import task_statistics
from ghbf.study.simulation.time_statistics import TimesOfChoices
from ghbf.study.simulation.unseen_outcomes import estimated_means
from ghbf.study.simulation.world import world_of
from ghbf.task.trials import CHOICE, REPORT, RT

COLUMNS = [
    "model",
    "response",
    "condition",
    "statistic",
    "trial",
    "n",
    "observed",
    "predicted",
    "lower",
    "upper",
    "method",
]
MOST_REPLICATES = 120
FEWEST_REPLICATES = 40
SIMULATED_TRIALS = 10_000_000
"""A large study gets as many replicates as make up this number of trials."""
BATCHES_AT_ONCE = 4
_PEOPLE_AT_ONCE = 128
_CHECKS_STREAM = 3
"""Joined to the seed, so that these random numbers differ from those of other stages."""

PosteriorDraw = Callable[[np.random.Generator], NDArray]
"""Gives one draw of ξ (n, k) for the subjects that are checked."""


class _Piece(NamedTuple):
    """Some of the subjects of one replicate."""

    replicate: int
    summaries: list[Any]
    """What each statistic makes of their behaviour."""


class _Agents(NamedTuple):
    """Some agents to simulate together. An agent is one subject in one replicate."""

    xi: NDArray
    subjects: NDArray
    replicates: NDArray
    uniform: NDArray
    """The random numbers that decide their responses."""


class Checker:
    """Makes the rows of checks.csv for each model of one study.

    `groups` holds each subject's label, by the name of the covariate that divides them.
    """

    def __init__(
        self, observed: ObservedTrials, seed: int, groups: Mapping[str, pd.Categorical] | None = None
    ) -> None:
        self._observed = observed
        self._seed = seed
        self._method = check_method(observed)
        if self._method.name == FREE_RUN:
            self._task = world_of(observed, "design", seed).task
        else:
            self._task = replay_of(observed)
        self._statistics = _statistics(observed, groupings_of(observed, groups or {}), self._method)

    def table(
        self, spec: ModelSpec, subjects: NDArray, draw: PosteriorDraw, threads: int = 1
    ) -> pd.DataFrame:
        """The checks that suit the model's response, on the subjects at these indices."""
        assert spec.model.response
        parts = np.split(subjects, range(_PEOPLE_AT_ONCE, len(subjects), _PEOPLE_AT_ONCE))
        of_people = self._values([self._summarise(self._behaviour_of_people(part)) for part in parts])

        replicates = []
        for _, pieces in groupby(self._pieces(spec, subjects, draw, threads), key=attrgetter("replicate")):
            replicates.append(self._values([piece.summaries for piece in pieces]).value)
        of_model = pd.DataFrame(np.array(replicates))

        table = pd.concat([statistic.rows for statistic in self._statistics], ignore_index=True)
        table = table.assign(
            **spec.model.key,
            n=of_people.n,
            observed=of_people.value,
            predicted=of_model.mean(),
            lower=of_model.quantile(0.025),
            upper=of_model.quantile(0.975),
            method=self._method.name,
        )
        # A response lists the checks that suit it, and there all the percentiles go by the one name.
        check = table["statistic"].where(table["statistic"].isin(CHOICE_CHECKS), QUANTILES)
        check = table.get("check", check).fillna(check)
        is_wanted = check.isin(self._wanted_checks(spec.model.response))
        table = table[is_wanted & (table["n"] > 0)]
        has_updates = PREDICTION_ERROR in table and table[PREDICTION_ERROR].notna().any()
        return table[[*COLUMNS, PREDICTION_ERROR] if has_updates else COLUMNS]

    def _wanted_checks(self, response: Response) -> list[str]:
        """Those that suit the response. If a learner names its task's, they replace the usual of choices."""
        of_task = self._observed.task_checks
        replaced = CHOICE_CHECKS if of_task and CHOICE in response.observes else ()
        return [*of_task, *(name for name in response.predictive_checks if name not in replaced)]

    def _behaviour_of_people(self, subjects: NDArray) -> Behaviour:
        recorded = as_shown(self._observed.trials.take(subjects))
        return Behaviour(subjects, recorded, recorded.observed)

    def _summarise(self, behaviour: Behaviour) -> list[Any]:
        return [statistic.summarise(behaviour) for statistic in self._statistics]

    def _values(self, summaries_of_parts: list[list[Any]]) -> Values:
        """The values of every statistic, from the summaries of the parts of one study."""
        results = []
        for index, statistic in enumerate(self._statistics):
            results.append(statistic.combine([summaries[index] for summaries in summaries_of_parts]))
        return Values(
            value=np.concatenate([result.value for result in results]),
            n=np.concatenate([result.n for result in results]),
        )

    def _pieces(
        self, spec: ModelSpec, subjects: NDArray, draw: PosteriorDraw, threads: int
    ) -> Iterator[_Piece]:
        """All the replicates in order. Each thread takes a few batches at a time, which bounds the memory."""
        likelihood = Likelihood(spec.model, spec.prior.layout, self._observed.trials)
        waiting = self._agents(subjects, draw, at_once=BATCHES_AT_ONCE * likelihood.batch_size)
        with Threads(threads) as workers:
            while one_for_each_thread := list(islice(waiting, threads)):
                for pieces in workers.map(partial(self._simulate, likelihood), one_for_each_thread):
                    yield from pieces

    def _agents(self, subjects: NDArray, draw: PosteriorDraw, at_once: int) -> Iterator[_Agents]:
        """Every agent, so many at a time. Their random numbers do not depend on the number of threads."""
        shape = self._observed.shape
        random = np.random.default_rng([self._seed, _CHECKS_STREAM])
        affordable = SIMULATED_TRIALS // np.prod(shape)
        count = int(np.clip(affordable, FEWEST_REPLICATES, MOST_REPLICATES))

        xi = np.concatenate([draw(random) for _ in range(count)])
        subject_of_agent = np.tile(subjects, count)
        replicate_of_agent = np.repeat(np.arange(count), len(subjects))
        for start in range(0, len(xi), at_once):
            report_done(start / len(xi))
            agents = np.arange(start, min(start + at_once, len(xi)))
            uniform = random.random((len(agents), *shape[1:]))
            yield _Agents(xi[agents], subject_of_agent[agents], replicate_of_agent[agents], uniform)

    def _simulate(self, likelihood: Likelihood, agents: _Agents) -> list[_Piece]:
        """A piece for each replicate among these agents. An agent whose model fails is left out."""
        simulated = likelihood.simulate(agents.xi, agents.subjects, self._task, agents.uniform)
        survived = simulated.survived & self._drew_numbers(simulated.trial, agents.subjects)
        pieces = []
        for replicate in np.unique(agents.replicates):
            included = survived & (agents.replicates == replicate)
            history = jax.tree.map(itemgetter(included), simulated.trial)
            behaviour = Behaviour(agents.subjects[included], history, self._responses(history))
            pieces.append(_Piece(int(replicate), self._summarise(behaviour)))
        return pieces

    def _responses(self, simulated: Trial) -> Mapping[str, Any]:
        if self._method.name == FREE_RUN:
            return simulated.observed
        return drawn_responses(simulated, self._observed.response_columns)

    def _drew_numbers(self, simulated: Trial, subjects: NDArray) -> NDArray:
        """False for each agent that drew NaN, which must not pass for a missed trial."""
        responses = self._responses(simulated)
        drew_numbers = np.ones(len(subjects), bool)
        for name, responds in self._task.responds.items():
            drew_numbers &= (np.isfinite(responses[name]) | ~responds[subjects]).all(axis=(1, 2))
        return drew_numbers


def _statistics(observed: ObservedTrials, groupings: list[Grouping], method: CheckMethod) -> list[Statistic]:
    """Every statistic that these trials allow, in the order of the table."""
    statistics: list[Statistic] = []
    if CHOICE in observed.response_columns:
        statistics += task_statistics(observed, groupings)
        learning_curve = LearningCurve(observed, groupings, _arms_means(observed, method))
        statistics.append(learning_curve)
        statistics.append(StayAndShift(observed, groupings))
        if observed.probabilities is not None and not observed.options.stimuli:
            statistics.append(ReversalCurve(observed, groupings, not method.reversals_follow_choices))
        if RT in observed.response_columns:
            statistics.append(TimesOfChoices(observed, groupings, learning_curve.better, of_better=True))
            statistics.append(TimesOfChoices(observed, groupings, learning_curve.better, of_better=False))
    if REPORT in observed.response_columns:
        statistics.append(UpdateCurve(observed, groupings))
        step = step_of_scale(observed, REPORT)
        if step is not None:
            statistics.append(Repeats(observed, groupings, step))
    for name in observed.response_columns:
        if name != CHOICE:
            statistics.append(Quantiles(observed, groupings, name))
    return statistics


def _arms_means(observed: ObservedTrials, method: CheckMethod) -> NDArray:
    """Each arm's mean outcome (N, S, T, d), by which the better option is judged."""
    if observed.probabilities is not None:
        return observed.padded(observed.probabilities, 0.0)
    # Which later outcomes were seen may depend on this trial's choice, so one step ahead they are not used.
    earlier_only = method.name == ONE_STEP
    return estimated_means(observed, earlier_only).means
