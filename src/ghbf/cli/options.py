"""The options that `fit`, `simulate` and `recover` share."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ghbf.errors import InputError

Design = Annotated[
    list[Path] | None,
    Argument(metavar="FILE", help="Trials whose outcomes and rewards to use. Default: the paper's task."),
]
Out = Annotated[Path, Option(metavar="DIR", help="The results folder.")]
LEARNERS = (
    "rw, rw_valence, rw_confirmation, kalman, hgf, vkf, ghbf, ghbf_independent, ghbf_joint, "
    "ghbf_joint_independent, ghbf_joint_revised, no_learning, or your own .py file."
)
Models = Annotated[
    list[str] | None,
    Option(
        "--model",
        metavar="NAME",
        help=f"{LEARNERS} Repeatable. Default: ghbf and rw, or for payoffs kalman and rw.",
    ),
]
_RESPONSES = (
    "bet (the default with outcome_1), bet_additive, choose_arm (with outcome) or your own .py file, "
)
_RESPONSES += "with optional +lapse, +bias, +perseveration and +uncertainty."
Response = Annotated[str | None, Option(metavar="NAME", help=_RESPONSES)]
Responses = Annotated[
    list[str] | None, Option("--response", metavar="NAME", help=f"{_RESPONSES} Repeatable.")
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="ROLE=NAME",
        help=(
            "The column of subject, choice, outcome, forgone, payoff, category, outcome_1…, reward_…, "
            "trial or interval."
        ),
    ),
]
Recodes = Annotated[
    list[str] | None, Option("--recode", metavar="ROLE:FROM=TO", help="Replace a code, as in choice:-1=0.")
]
ResetOn = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="Give each value of this column its own beliefs. Repeatable."),
]
Where = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=VALUE", help="Keep only such rows. Or COLUMN!=VALUE. Repeatable."),
]
NamePattern = Annotated[
    str | None,
    Option(metavar="PATTERN", help="Take columns from each path, as in 'sub-{subject}_run-{run}.csv'."),
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Of text that is not UTF-8, as cp1252 or utf-16.")
]
Priors = Annotated[
    Path | None, Option(metavar="FILE", help="A YAML file of priors that replace the defaults.")
]
Feedback = Annotated[
    str,
    Option(metavar="KIND", help="What a choice shows: as in the 'design', the 'chosen' arm, or 'all' arms."),
]
Vary = Annotated[
    list[str] | None,
    Option(metavar="FORMULA", help="Let a parameter vary, as in 'learning_rate ~ block * won'. Repeatable."),
]
Cores = Annotated[str, Option(metavar="N", help="How many to use. No result depends on it.")]
Starts = Annotated[int, Option(help="Starts for each fit: the prior mean, then draws from the prior.")]
Seed = Annotated[int, Option(help="Seeds everything that is drawn.")]


def _pairs(words: list[str] | None, option: str, form: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for word in words or ():
        left, equals, right = (part.strip() for part in word.partition("="))
        if not equals or (":" in form) != (":" in left):
            raise InputError(f"{option} takes {form}, not '{word}'.")
        if pairs.setdefault(left, right) != right:
            raise InputError(f"{option} maps {left} twice. Keep one.")
    return pairs


def how_to_read(columns: list[str] | None, recodes: list[str] | None, *others: Any) -> dict[str, Any]:
    """The options for reading, as the Python functions take them."""
    recode: dict[str, dict[str, str]] = {}
    for left, new in _pairs(recodes, "--recode", "ROLE:FROM=TO").items():
        role, _, old = left.partition(":")
        recode.setdefault(role, {})[old] = new
    return {"columns": _pairs(columns, "--column", "ROLE=NAME"), "recode": recode} | dict(
        zip(("reset_on", "where", "name_pattern", "sheet", "encoding"), others, strict=True)
    )


def cores_of(word: str) -> int | None:
    if word != "all" and not (word.isdecimal() and int(word) > 0):
        raise InputError(f"--cores must be a whole number above 0, or 'all', not '{word}'.")
    return None if word == "all" else int(word)


def tell(message: str) -> None:
    """Progress and warnings go to the standard error."""
    print(message, file=sys.stderr, flush=True)


def show(message: str) -> None:
    """Progress. On a terminal a bar, which ends in its percentage, is drawn over itself."""
    unfinished = message.endswith("%") and not message.endswith("100%") and sys.stderr.isatty()
    print(message, end="\r" if unfinished else "\n", file=sys.stderr, flush=True)
