"""Parameters that change from trial to trial: ξ plus a linear function of the trial's columns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from ghbf.models.parameters import Parameter, Values
from ghbf.task.options import Options


class Term(NamedTuple):
    """One column of a design. If it is `with_won`, it is multiplied by how the trial's choice turned out."""

    parameter: str
    name: str
    with_won: bool

    @property
    def label(self) -> str:
        return f"{self.parameter}[{self.name}]"


@dataclass(frozen=True)
class Coefficient(Parameter):
    """A term's weight. Its name is the term's label."""

    def __post_init__(self) -> None:
        """A label is no identifier, and the rest is never the user's."""


class Effects(NamedTuple):
    terms: tuple[Term, ...] = ()
    """One for each column of `Trials.design`."""
    par: float = 0.0
    """The payoff above which a choice has turned out well."""


def won(options: Options, par: float, rewards: Any, chosen: Any, outcomes: Any, seen: Any) -> Any:
    """+½ if the choice turned out well, −½ if not, and 0 if there was none or its outcome was not seen.

    Where the stake is a loss, it turned out well if it did not pay. NumPy and JAX arrays both work.
    """
    arrays, paid = chosen.__array_namespace__(), (chosen * options.chances(outcomes)).sum(axis=-1)
    if options.chooses_arm:
        known = (chosen * seen).sum(axis=-1)
    else:
        arms = (1,) if options.arms == 1 else options.pair
        known = chosen.sum(axis=-1) * seen[..., arms[0] - 1] * seen[..., arms[-1] - 1]
    stake = (chosen * rewards).sum(axis=-1)
    loss = arrays.where(stake == 0, rewards.sum(axis=-1), stake) < 0
    return known * (
        arrays.where(paid > par if options.outcome == "payoff" else (paid == 1) != loss, 0.5, -0.5)
    )


def _shifted(parameter: Parameter, value: jax.Array, shift: jax.Array) -> jax.Array:
    """The value whose ξ is so much higher. A value that is fixed at an end of its range stays there."""
    if parameter.transform == "identity":
        return value + shift
    if parameter.transform == "log":
        return value * jnp.exp(shift)
    return parameter.upper * value / (value + (parameter.upper - value) * jnp.exp(-shift))


def on_trial(
    effects: Effects, parameters: tuple[Parameter, ...], values: Values, design: Any, outcome: Any = None
) -> Values:
    """The values on a trial with this row of the design (P). Until there is an `outcome`, `won` is 0."""
    result = dict(values)
    for parameter in parameters:
        shifts = [
            values[term.label] * (design[column] * outcome if term.with_won else design[column])
            for column, term in enumerate(effects.terms)
            if term.parameter == parameter.name and not (term.with_won and outcome is None)
        ]
        if shifts:
            result[parameter.name] = _shifted(parameter, values[parameter.name], jnp.asarray(sum(shifts)))
    return result
