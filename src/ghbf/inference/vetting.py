"""Trying a user's model before it is fitted, so that a fault in its code is named, with its file."""

import re
from functools import cache, partial

import jax
import numpy as np
from numpy.typing import NDArray

from ghbf.errors import InputError
from ghbf.inference.fitting import seeded_starts
from ghbf.inference.likelihood import Likelihood
from ghbf.inference.priors import Prior, build_prior
from ghbf.models import loop
from ghbf.models.contract import refusal
from ghbf.models.model import Model
from ghbf.models.parameters import Parameter
from ghbf.models.user_code import blaming
from ghbf.task.trials import Trials

POINTS = 8
_TAKEN = re.compile(
    r"subject|dataset|model|response|status|trial|sequence|interval|choice|(informed_|ideal_)?(action|score)"
    r"|(outcome(_variance)?|reward|(choice_|informed_)?probability|prediction(_error)?|posterior)_\d+"
)
"""The columns that a learner's own stand beside."""
_CAUSES = {
    "prediction": "predict gave {prediction}, where probabilities from 0 to 1 are due",
    "response": "the response's utilities gave NaN",
    "likelihood": "it gave probability 0 to what happened",
    "belief": "update gave a belief that is NaN or infinite",
    "own": "healthy gave False",
}


@cache
def check_form(model: Model) -> None:
    """Trace the model without computing: whatever it raises, and every wrong shape, shows up here."""
    if not model.sources:
        return
    arms, count, response = model.options.arms, model.options.count, model.response
    trials = Trials(np.zeros((1, 2, arms)), np.ones((1, 2)), np.ones((1, 2, count)), np.zeros((1, 2)))
    if response and (response.start is None) != (response.update is None):
        raise refusal(response, "a memory needs both start and update.")
    with blaming(model.sources):
        if not all(isinstance(parameter, Parameter) for parameter in model.parameters):
            raise TypeError("parameters must be a list of ghbf.Parameter")
        prior = build_prior(model.parameters, {})
        values = prior.layout.values(prior.mean)
        states = jax.eval_shape(partial(loop.run, model, described=True), values, trials).states
        jax.eval_shape(jax.grad(partial(loop.log_likelihood, model)), values, trials)
    for name in states:
        if not name.isidentifier() or _TAKEN.fullmatch(name):
            raise refusal(
                model.learner, f"describe gives '{name}'. Use a word that is not one of ghbf's columns."
            )


def _cause(likelihood: Likelihood, xi: NDArray, dataset: int, numbers: NDArray) -> str | None:
    """What first goes wrong in one dataset at ξ (k), if anything. `numbers` (S, T) numbers its trials."""
    trace = jax.tree.map(lambda array: array[0], likelihood.trace(xi[None], np.array([dataset])))
    failed = {_CAUSES[name]: ~held for name, held in trace.checks._asdict().items()}
    failed |= {f"describe gave NaN for '{name}'": np.isnan(values) for name, values in trace.states.items()}
    firsts = {cause: np.where(where, numbers, np.inf).min() for cause, where in failed.items()}
    cause = min(firsts, key=firsts.__getitem__)
    if np.isinf(firsts[cause]):
        return None
    prediction = np.round(trace.prediction.probability[numbers == firsts[cause]][0], 4).tolist()
    return f"on trial {firsts[cause]:.0f}, " + cause.replace("{prediction}", str(prediction))


def vet(likelihood: Likelihood, prior: Prior, names: list[str], numbers: NDArray) -> list[str]:
    """Run a user's model at the prior mean and at draws. If it always fails, refuse; if sometimes, warn.

    `names` (N) and `numbers` (N, S, T; ∞ for a blank) say how messages name datasets and trials.
    """
    model, count = likelihood.model, len(likelihood)
    if not model.sources:
        return []
    points = np.repeat(seeded_starts(prior, POINTS, 0), count, axis=0)
    broken = np.isinf(likelihood.value_and_gradient(points, np.tile(np.arange(count), POINTS))[0])
    xi, dataset = points[broken.argmax()], int(broken.argmax() % count)
    cause = _cause(likelihood, xi, dataset, numbers[dataset])
    if not (cause or broken.any()):
        return []
    cause = cause or "the gradient is NaN, as it is for a root, a logarithm or a division at 0"
    values = ", ".join(
        f"{k} = {v:.3g}" for k, v in zip(prior.layout.labels, prior.layout.natural(xi), strict=True)
    )
    message = f"For {names[dataset]}{f', with {values}' if values else ''}: {cause}."
    place = " with ".join(source.place for source in model.sources)
    if broken.all():
        raise InputError(f"{place} broke down in every one of {len(broken):,} tries. {message}")
    tally = (
        f" broke down in {broken.sum():,} of {len(broken):,} tries across its prior." if broken.any() else ":"
    )
    return [f"{place}{tally} {message}"]
