"""What every response provides, and the lapse and bias that any of them can take."""

from collections.abc import Callable
from dataclasses import dataclass
from math import log

import jax
import jax.numpy as jnp

import ghbf.numerics  # noqa: F401  (switches JAX to float64)
from ghbf.errors import InputError
from ghbf.models import plugins
from ghbf.models.parameters import IDENTITY, LOG, LOGIT, Gaussian, Parameter, Values
from ghbf.task.options import Options

INVERSE_TEMPERATURE = Parameter("inverse_temperature", LOG, Gaussian(1.5, 1.0), paper=Gaussian(log(2)))  # ζₐ
EXTRAS = ("lapse", "bias")


@dataclass(frozen=True)
class Response:
    """`utilities` takes the parameters, each option's chance of paying (T, m) and its reward (T, m).

    It returns utilities (T, m), whose softmax is the probability of each choice.
    """

    parameters: tuple[Parameter, ...]
    utilities: Callable[[Values, jax.Array, jax.Array], jax.Array]
    chooses_arm: bool = False
    """Whether the options are the arms. Otherwise they are bets against and for an event."""


def find_response(name: str) -> tuple[Response, tuple[str, ...]]:
    """The response and the extras in a name such as 'bet+lapse+bias'."""
    base, *extras = name.split("+")
    if not set(extras) <= set(EXTRAS) or len(set(extras)) < len(extras):
        raise InputError(f"The response '{name}' may end in +lapse, +bias or both, and nothing else.")
    return plugins.load("ghbf.models.responses", base, "response"), tuple(extras)


def response_parameters(name: str, options: Options) -> tuple[Parameter, ...]:
    """A bias is added to the utility of each option but the first; a lapse is a share of random choices."""
    response, extras = find_response(name)
    biased = ("",) if options.count == 2 else tuple(map(str, options.codes[1:]))
    lapse = Parameter("lapse", LOGIT, Gaussian(-3.0, 1.0))
    bias = Parameter("bias", IDENTITY, Gaussian(0.0, 1.0), entries=biased)
    return response.parameters + tuple(extra for extra in (lapse, bias) if extra.name in extras)


def log_probabilities(name: str, values: Values, chances: jax.Array, rewards: jax.Array) -> jax.Array:
    """ln P of each of m options (35)–(37), from their chances of paying and their rewards, all (T, m)."""
    response, extras = find_response(name)
    utilities = response.utilities(values, chances, rewards)
    if "bias" in extras:
        utilities += jnp.concatenate([jnp.zeros(1), values["bias"]])[None]
    result = jax.nn.log_softmax(utilities, axis=1)
    if "lapse" in extras:
        lapse = values["lapse"][0]
        result = jnp.logaddexp(jnp.log1p(-lapse) + result, jnp.log(lapse / rewards.shape[1]))
    return result
