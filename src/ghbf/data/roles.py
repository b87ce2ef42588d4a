"""Which column of a user's table plays which role."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ghbf.base import limits
from ghbf.data.sheets import Sheet, plain_name
from ghbf.errors import InputError, suggest

_ROLE = re.compile(r"subject|choice|interval|outcome_[1-9]\d*|reward_(0|[1-9]\d*)")
_USUAL = ("subject", "choice", "interval", "outcome_1", "outcome_2", "reward_0", "reward_1", "reward_2")


@dataclass(frozen=True)
class Reading:
    """How to read trials: `--column`, `--recode` and `--reset-on`."""

    columns: Mapping[str, str] = field(default_factory=dict)
    recode: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    reset_on: str | None = None

    def __post_init__(self) -> None:
        for role in [*self.columns, *self.recode]:
            if not _ROLE.fullmatch(role):
                raise InputError(f"There is no role '{role}'. {suggest(role, _USUAL)} The role comes first.")
        if "subject" in self.recode:
            raise InputError("--recode is for numbers. Subjects keep their names.")

    @property
    def asked(self) -> dict[str, str]:
        """The columns that the user named. That of `--reset-on` has the role 'sequence'."""
        return {**self.columns, **({} if self.reset_on is None else {"sequence": self.reset_on})}

    @property
    def header_names(self) -> set[str]:
        return {*_USUAL, *map(plain_name, self.asked.values())}


def find_roles(sheet: Sheet, reading: Reading) -> dict[str, str]:
    """Each role's column. A column named after a role plays it, except `interval`, which must be mapped."""
    header = list(sheet.cells.columns)
    plain = [plain_name(name) for name in header]
    asked = {role: plain_name(name) for role, name in reading.asked.items()}
    taken = {plain_name(name) for name in reading.columns.values()}
    own = {name: name for name in plain if _ROLE.fullmatch(name) and name not in {"interval", *taken}}
    shown = [name[:40] for name in header[:40] if name]
    roles = {}
    for role, name in (own | asked).items():
        if name not in plain:
            given = reading.asked[role]
            option = "--reset-on" if role == "sequence" else f"--column {role}="
            raise InputError(f"{sheet.name} has no column '{given}', for {option}. {suggest(given, shown)}")
        if plain.count(name) > 1:
            raise InputError(
                f"{sheet.name} has {plain.count(name)} columns named '{name}'. Rename all but one."
            )
        roles[role] = header[plain.index(name)]
    arms = arms_of(roles)
    if arms > limits.ARMS:
        raise InputError(f"{sheet.name} has {arms} outcomes, and the limit is {limits.ARMS}.")
    for role in (f"outcome_{arm + 1}" for arm in range(max(arms, 1))):
        if role not in roles:
            raise InputError(
                f"{sheet.name} has no column '{role}'. Name the one that holds it with --column {role}=NAME. "
                f"Its columns are: {', '.join(shown)}."
            )
    return roles


def arms_of(roles: Mapping[str, str]) -> int:
    return sum(role.startswith("outcome_") for role in roles)
