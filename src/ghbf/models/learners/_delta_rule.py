"""The delta rule of Rescorla and Wagner, which several learners share (Eq. 44 of Zhu et al. 2022).

After each seen outcome u, an arm's prediction moves toward it: p ← p + α (u − p). Each of the d arms learns
on its own, and the time between trials is ignored. The learners that `delta_rule_learner` makes differ only
in how they choose the learning rate α. Others add steps of their own.

For payoffs, the prediction's field `probability` holds the expected payoff.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import jax
import jax.numpy as jnp

from ghbf.models.learner import Learner, Prediction
from ghbf.models.parameters import Parameter, Values
from ghbf.models.trial import Offer, Trial

EVEN_ODDS = 0.5
"""Where each arm starts on binary outcomes."""
INITIAL_VALUE = Parameter("initial_value", mean=0.0, variance=0.0)
"""Where each arm starts on payoffs. `study/prepare/payoff_scale.py` moves it to the payoffs' mean.

Only a learner's variant for payoffs may read it. The values hold the response's parameters too, and on binary
outcomes one of those is free to have this name."""

LearningRate = Callable[[Values, Trial, jax.Array], jax.Array | float]
"""A function from the parameters, the trial and the errors u − p (d) to α: one number, or one an arm."""


def rate_parameter(name: str) -> Parameter:
    """A learning rate, between 0 and 1. Its logit has a Gaussian prior, whose median is a rate of 0.27."""
    return Parameter(name, "logit", mean=-1.0, variance=1.5**2)


def delta_rule_learner(
    title: str,
    parameters: Sequence[Parameter],
    learning_rate: LearningRate,
    takes_categories: bool = False,
    observes: Sequence[str] = (),
) -> Learner:
    """A learner of binary outcomes and of payoffs. Its belief is simply its prediction.

    It can take categories only if all arms share one α, because their probabilities must keep summing to 1.
    """

    def update(values: Values, belief: Prediction, trial: Trial) -> Prediction:
        error = trial.outcomes - belief.probability
        rate = learning_rate(values, trial, error) * trial.seen
        return moved_toward(belief, trial.outcomes, rate)

    binary = Learner(
        title=title,
        parameters=parameters,
        start=start_at_even_odds,
        predict=predict,
        update=update,
        observes=observes,
    )
    # A variant stands in for `binary` on another kind of outcome. A payoff is any real number.
    for_payoffs = replace(binary, parameters=[*parameters, INITIAL_VALUE], start=start_at_initial_value)
    variants = {"payoff": for_payoffs}
    if takes_categories:
        variants["category"] = replace(binary, start=_start_with_equal_categories)
    return replace(binary, variants=variants)


def moved_toward(belief: Prediction, target: jax.Array | float, rate: jax.Array) -> Prediction:
    """Each arm's prediction (d), after it has gone the share `rate` (d) of the way to its target."""
    error = target - belief.probability
    # 1 − p is learned separately, so that it stays accurate when p rounds to 1.
    complement_error = 1 - target - belief.complement
    return Prediction(belief.probability + rate * error, belief.complement + rate * complement_error)


def predict(values: Values, belief: Prediction, offer: Offer) -> tuple[Prediction, Prediction]:
    return belief, belief


def start_at_even_odds(values: Values, arms: int) -> Prediction:
    return _same_for_each_arm(EVEN_ODDS, arms)


def start_at_initial_value(values: Values, arms: int) -> Prediction:
    return _same_for_each_arm(values["initial_value"], arms)


def _start_with_equal_categories(values: Values, categories: int) -> Prediction:
    return _same_for_each_arm(1 / categories, categories)


def _same_for_each_arm(value: jax.Array | float, arms: int) -> Prediction:
    return Prediction(jnp.full(arms, value, float), jnp.full(arms, 1 - value, float))
