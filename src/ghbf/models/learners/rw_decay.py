"""Rescorla–Wagner with forgetting: an arm whose outcome is not seen moves back toward its first value.

A seen arm's prediction moves toward its outcome by the share `learning_rate`. Every other arm's moves by the
share `decay` toward where it started: 0.5 for binary outcomes, and `initial_value` for payoffs.
"""

from dataclasses import replace

import jax

from ghbf.models.learner import Learner, Prediction
from ghbf.models.learners._delta_rule import (
    EVEN_ODDS,
    INITIAL_VALUE,
    moved_toward,
    predict,
    rate_parameter,
    start_at_even_odds,
    start_at_initial_value,
)
from ghbf.models.parameters import Parameter, Values
from ghbf.models.trial import Trial

PARAMETERS = (rate_parameter("learning_rate"), Parameter("decay", "logit", mean=-2.0, variance=1.5**2))


def update(
    values: Values, belief: Prediction, trial: Trial, first_value: jax.Array | float = EVEN_ODDS
) -> Prediction:
    learned = moved_toward(belief, trial.outcomes, values["learning_rate"] * trial.seen)
    return moved_toward(learned, first_value, values["decay"] * (1 - trial.seen))


def update_on_payoffs(values: Values, belief: Prediction, trial: Trial) -> Prediction:
    return update(values, belief, trial, first_value=values["initial_value"])


FOR_BINARY_OUTCOMES = Learner(
    title="Rescorla–Wagner, with decay",
    parameters=PARAMETERS,
    start=start_at_even_odds,
    predict=predict,
    update=update,
)
FOR_PAYOFFS = replace(
    FOR_BINARY_OUTCOMES,
    parameters=[*PARAMETERS, INITIAL_VALUE],
    start=start_at_initial_value,
    update=update_on_payoffs,
)
LEARNER = replace(FOR_BINARY_OUTCOMES, variants={"payoff": FOR_PAYOFFS})
