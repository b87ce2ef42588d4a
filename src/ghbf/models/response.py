"""What a response provides, and what it is shown before a choice among m options."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax

from ghbf.models.learner import Source, Trial
from ghbf.models.parameters import Parameter, Parameters, Values

INVERSE_TEMPERATURE = Parameter("inverse_temperature", "log", 1.5, 1.0)  # ζₐ


class Prospects(NamedTuple):
    chances: jax.Array
    """(m): each option's predicted chance of paying."""
    rewards: jax.Array
    """(m): what each would pay."""
    memory: Any
    """The response's own, or None if it keeps none."""
    uncertainty: jax.Array | None = None
    """(d): the learner's, for a response that needs it."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Response:
    """From predictions to a choice, in pure functions written with `jax.numpy`. See docs/extending.md.

        utilities(values, prospects) → (m), whose softmax is the probability of each choice
        start(values, options) → memory
        update(values, memory, trial) → memory

    The options are the arms if `chooses_arm`, and otherwise bets against and for an event. A response given
    as an object needs a `name`. One in a file takes the file's.
    """

    parameters: Parameters
    utilities: Callable[[Values, Prospects], jax.Array]
    chooses_arm: bool = False
    start: Callable[[Values, int], Any] | None = None
    update: Callable[[Values, Any, Trial], Any] | None = None
    name: str = ""
    # The catalogue fills in the rest, which is not public.
    source: Source | None = None
    needs_uncertainty: bool = False
    base: "Response | None" = None
    """The same without its add-ons, if it has any."""
