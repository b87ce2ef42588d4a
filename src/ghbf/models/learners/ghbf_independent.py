"""GHBF with a diagonal L: it tracks each arm's tendency and volatility, and no correlation."""

import jax

from ghbf.models.learners._filter import Settings, State, Trajectory, run_filter
from ghbf.models.learners.base import Beliefs, Learner, Update, diagonal_labels, split_unseen
from ghbf.models.learners.ghbf import arrange, as_beliefs, declare
from ghbf.models.parameters import Values


def run(values: Values, outcomes: jax.Array, intervals: jax.Array, update: Update) -> Beliefs:
    """Every matrix stays diagonal, so this is a one-arm filter for each column of outcomes (T, d)."""
    any_seen = split_unseen(outcomes)[1].max(axis=1)

    def one_arm(settings: Settings, first: State, outcomes: jax.Array) -> Trajectory:
        settings, first = jax.tree.map(lambda x: x[None], (settings, first))
        result = run_filter(settings, first, outcomes[:, None], intervals, update, any_seen)
        return jax.tree.map(lambda x: x.reshape(len(outcomes)), result)

    settings, first = arrange(values, values["volatility_bias"], values["initial_volatility"])
    result = jax.vmap(one_arm, in_axes=(0, 0, 1), out_axes=1)(settings, first, outcomes)
    result = result._replace(healthy=result.healthy.all(axis=1))
    return as_beliefs(result, settings, first, diagonal_labels(outcomes.shape[1]))


LEARNER = Learner(
    title="GHBF, independent arms",
    parameters=lambda arms: declare(arms, diagonal_labels(arms)),
    run=run,
    updates=("newton", "stable"),
)
