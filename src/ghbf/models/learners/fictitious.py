"""Rescorla–Wagner on two opposed arms: the unseen one learns the opposite of the seen one's outcome.

The opposite of an outcome u is its mirror image about the arms' first value. For binary outcomes that is
1 − u, and for payoffs it is 2 × `initial_value` − u.
"""

from dataclasses import replace

import jax

from ghbf.base.spelling import option
from ghbf.errors import InputError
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


def parameters(arms: int) -> list[Parameter]:
    if arms != 2:
        raise InputError(
            f"fictitious needs two opposed arms or stimuli in a sequence, and these trials have {arms}. If "
            f"they come in fixed pairs, add {option('reset-on', 'COLUMN')} for the column that names the "
            "pair. Otherwise use another learner, such as rw."
        )
    return [rate_parameter("learning_rate"), rate_parameter("fictitious_rate")]


def update(
    values: Values, belief: Prediction, trial: Trial, first_value: jax.Array | float = EVEN_ODDS
) -> Prediction:
    learned = moved_toward(belief, trial.outcomes, values["learning_rate"] * trial.seen)

    # Reversing an array of the two arms gives each arm the other's entry.
    only_other_was_seen = (1 - trial.seen) * trial.seen[::-1]
    opposite = 2 * first_value - trial.outcomes[::-1]
    return moved_toward(learned, opposite, values["fictitious_rate"] * only_other_was_seen)


def update_on_payoffs(values: Values, belief: Prediction, trial: Trial) -> Prediction:
    return update(values, belief, trial, first_value=values["initial_value"])


FOR_BINARY_OUTCOMES = Learner(
    title="Rescorla–Wagner, with fictitious updates",
    parameters=parameters,
    start=start_at_even_odds,
    predict=predict,
    update=update,
)
FOR_PAYOFFS = replace(
    FOR_BINARY_OUTCOMES,
    parameters=lambda arms: [*parameters(arms), INITIAL_VALUE],
    start=start_at_initial_value,
    update=update_on_payoffs,
)
LEARNER = replace(FOR_BINARY_OUTCOMES, variants={"payoff": FOR_PAYOFFS})
