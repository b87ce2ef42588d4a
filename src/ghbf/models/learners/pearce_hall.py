"""A delta rule that learns faster after surprises: the hybrid Pearce–Hall model of Li et al. (2011).

Each arm has a prediction p and an associability a, which starts at 1. A seen outcome u gives

    p ← p + α a (u − p)
    a ← a + η (|u − p| − a),

where α is `learning_rate` and η is `associability_rate`. Both lines use p and a from before the outcome.
"""

from dataclasses import replace
from typing import NamedTuple

import jax
import jax.numpy as jnp

from ghbf.models.learner import Learner, Prediction
from ghbf.models.learners._delta_rule import (
    INITIAL_VALUE,
    moved_toward,
    rate_parameter,
    start_at_even_odds,
    start_at_initial_value,
)
from ghbf.models.parameters import Parameter, Values
from ghbf.models.trial import Offer, Trial

PARAMETERS = (rate_parameter("learning_rate"), rate_parameter("associability_rate"))
OUTCOME_RANGE = Parameter("outcome_range", "log", mean=0.0, variance=0.0)
"""The span of the payoffs. An error is taken as a share of it, so that the associability has no unit.
`study/prepare/payoff_scale.py` sets it from the payoffs that were seen."""


class Belief(NamedTuple):
    prediction: Prediction  # p, for each arm
    associability: jax.Array  # a, for each arm


def start(values: Values, arms: int) -> Belief:
    return Belief(start_at_even_odds(values, arms), associability=jnp.ones(arms))


def start_on_payoffs(values: Values, arms: int) -> Belief:
    return Belief(start_at_initial_value(values, arms), associability=jnp.ones(arms))


def predict(values: Values, belief: Belief, offer: Offer) -> tuple[Belief, Prediction]:
    return belief, belief.prediction


def update(values: Values, belief: Belief, trial: Trial, outcome_range: jax.Array | float = 1.0) -> Belief:
    rate = values["learning_rate"] * belief.associability
    error = trial.outcomes - belief.prediction.probability
    surprise = jnp.abs(error) / outcome_range  # Binary outcomes span 1.
    change = values["associability_rate"] * (surprise - belief.associability)
    return Belief(
        prediction=moved_toward(belief.prediction, trial.outcomes, rate * trial.seen),
        associability=belief.associability + trial.seen * change,
    )


def update_on_payoffs(values: Values, belief: Belief, trial: Trial) -> Belief:
    return update(values, belief, trial, outcome_range=values["outcome_range"])


def describe(values: Values, belief: Belief) -> dict[str, jax.Array]:
    return {"associability": belief.associability}


FOR_BINARY_OUTCOMES = Learner(
    title="Pearce–Hall",
    parameters=PARAMETERS,
    start=start,
    predict=predict,
    update=update,
    describe=describe,
)
FOR_PAYOFFS = replace(
    FOR_BINARY_OUTCOMES,
    parameters=[*PARAMETERS, INITIAL_VALUE, OUTCOME_RANGE],
    start=start_on_payoffs,
    update=update_on_payoffs,
)
LEARNER = replace(FOR_BINARY_OUTCOMES, variants={"payoff": FOR_PAYOFFS})
