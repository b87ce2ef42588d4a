"""A model is a learner joined to a response. This file gives its likelihood for one dataset."""

from dataclasses import dataclass, field
from typing import NamedTuple

import jax
import jax.numpy as jnp

from ghbf.inference.priors import Layout, Overrides, Prior, build_prior
from ghbf.models.learners.base import Beliefs, Update, find_learner, split_unseen
from ghbf.models.parameters import Parameter, Values
from ghbf.models.responses.base import log_probabilities, response_parameters
from ghbf.task.options import Options
from ghbf.task.trials import Trials


class Trace(NamedTuple):
    """What a model believes and does on each of T trials."""

    beliefs: Beliefs
    choice_probabilities: jax.Array
    """(T, m); m is 0 for a model with no response."""
    log_likelihood: jax.Array
    """(T,): 0 where nothing was observed."""


@dataclass(frozen=True)
class Model:
    """With `fits_outcomes`, the likelihood is that of the outcomes, and a response is optional."""

    learner: str
    options: Options
    response: str | None = "bet"
    update: Update = field(default_factory=Update)
    fits_outcomes: bool = False

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        own = find_learner(self.learner).parameters(self.options.arms)
        return own + (response_parameters(self.response, self.options) if self.response else ())

    def prior(self, overrides: Overrides | None = None, paper: bool = False) -> Prior:
        return build_prior(self.parameters, overrides or {}, paper)

    def trace_sequence(self, values: Values, trials: Trials) -> Trace:
        """Run one sequence: the fields of `trials` lack the axes N and S."""
        outcomes, intervals, rewards, choices = map(jnp.asarray, trials)
        beliefs = find_learner(self.learner).run(values, outcomes, intervals, self.update)
        log_choice = jnp.zeros((len(outcomes), 0))
        if self.response:
            log_choice = log_probabilities(
                self.response, values, self.options.chances(beliefs.prediction), rewards
            )
        if self.fits_outcomes:
            known, seen = split_unseen(outcomes)
            chance = jnp.where(known == 1, beliefs.prediction, beliefs.complement)
            terms = jnp.log(jnp.where(seen == 1, chance, 1.0))
        else:
            terms = jnp.where(choices[:, None] == jnp.arange(self.options.count)[None], log_choice, 0.0)
        log_likelihood = terms.sum(axis=1)
        healthy = beliefs.healthy & jnp.isfinite(log_likelihood)
        return Trace(beliefs._replace(healthy=healthy), jnp.exp(log_choice), log_likelihood)

    def trace(self, layout: Layout, xi: jax.Array, trials: Trials) -> Trace:
        """Run one dataset at ξ (k). Every field of the result has the leading axis S."""
        return jax.vmap(self.trace_sequence, in_axes=(None, 0))(layout.values(xi), trials)

    def log_likelihood(self, layout: Layout, xi: jax.Array, trials: Trials) -> jax.Array:
        """The log likelihood of one dataset at ξ (k), or −∞ if the learner breaks down."""
        trace = self.trace(layout, xi, trials)
        return jnp.where(trace.beliefs.healthy.all(), trace.log_likelihood.sum(), -jnp.inf)
