"""M2: Rescorla–Wagner (44), each arm on its own. It ignores intervals."""

import jax
import jax.numpy as jnp

from ghbf.models.learners.base import Beliefs, Learner, Update, over_trials, split_unseen
from ghbf.models.parameters import LOGIT, Gaussian, Parameter, Values

PARAMETERS = (Parameter("learning_rate", LOGIT, Gaussian(-1.0, 1.5**2), paper=Gaussian(0.0, 0.01)),)


def run(values: Values, outcomes: jax.Array, intervals: jax.Array, update: Update) -> Beliefs:
    """From 0.5, p ← p + α (u − p) after each seen outcome of (T, d)."""

    def step(before: tuple[jax.Array, jax.Array], trial: tuple[jax.Array, jax.Array]) -> tuple:
        (p, complement), (outcome, seen) = before, trial
        rate = values["learning_rate"] * seen
        after = p + rate * (outcome - p), complement + rate * (1 - outcome - complement)
        return after, (p, complement, after[0])

    half = jnp.full(outcomes.shape[1], 0.5)
    prediction, complement, posterior = over_trials(step, (half, half), split_unseen(outcomes))
    return Beliefs(prediction, complement, posterior, jnp.ones(len(outcomes), dtype=bool), {})


LEARNER = Learner(title="Rescorla–Wagner", parameters=lambda arms: PARAMETERS, run=run)
