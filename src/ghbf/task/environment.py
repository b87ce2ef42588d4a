"""What a simulated agent acts in: outcomes that exist whether or not it looks, and what each choice shows."""

from typing import NamedTuple

from numpy.typing import NDArray


class Environment(NamedTuple):
    """Every array has the leading axes (N, S, T), as those of `Trials` do."""

    outcomes: NDArray
    """(d): 0 or 1."""
    shown: NDArray
    """(m, d): whether choosing each option shows each arm's outcome."""
    responds: NDArray
    """False on a trial that is missed. All its options show the same."""
    uniform: NDArray
    """The random number that decides the choice."""
