"""The models of a study: every learner crossed with every response, each with its prior."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ghbf.base.settings import PriorSetting, merge, read_settings, validate
from ghbf.errors import InputError, suggest
from ghbf.inference.model import Model
from ghbf.inference.priors import Prior, build_prior
from ghbf.inference.tables import identity
from ghbf.models import plugins
from ghbf.models.learners.base import Update, find_learner
from ghbf.models.parameters import Parameter
from ghbf.models.responses.base import EXTRAS, find_response, response_parameters
from ghbf.task.options import Options

Priors = Mapping[str, Any] | str | os.PathLike[str] | None
"""Priors by parameter, under a learner, a response or 'learner/response'; or a YAML file of them."""


class Candidate(NamedTuple):
    model: Model
    prior: Prior

    @property
    def key(self) -> dict[str, str]:
        """The two columns that name it in a table."""
        return {column: identity(self.model)[column] for column in ("model", "response")}

    @property
    def name(self) -> str:
        return "/".join(self.key.values())


def as_names(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names or ()))


def _declared(section: str, options: Options) -> tuple[Parameter, ...]:
    """The parameters that a section of a priors file may name."""
    learners, responses = (
        plugins.available("ghbf.models.learners"),
        plugins.available("ghbf.models.responses"),
    )
    first, crossed, second = section.partition("/")
    if first in learners:
        response = crossed and second != "outcomes"
        return find_learner(first).parameters(options.arms) + (
            response_parameters(second, options) if response else ()
        )
    if crossed or first.split("+")[0] not in responses:
        raise InputError(f"no learner or response has this name. {suggest(first, learners + responses)}")
    return response_parameters(first if "+" in first else "+".join([first, *EXTRAS]), options)


def read_priors(priors: Priors, options: Options) -> dict[str, dict[str, Any]]:
    """Every section is checked, whether or not its model is in use."""
    from_file = isinstance(priors, str | os.PathLike)
    given = read_settings(Path(priors)) if isinstance(priors, str | os.PathLike) else priors or {}
    result = {}
    for section, entries in given.items():
        where = f"{priors if from_file else 'priors'}: {section}"
        if not isinstance(entries, Mapping | None):
            raise InputError(f"{where} must hold lines such as 'learning_rate: {{mean: 0, variance: 1}}'.")
        result[section] = {
            name: validate(PriorSetting, entry, f"{where}.{name}").model_dump(exclude_none=True)
            for name, entry in (entries or {}).items()
        }
        try:
            build_prior(_declared(str(section), options), result[section])
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
    return result


def candidates_for(
    options: Options, learners: Sequence[str], responses: Sequence[str | None], priors: Priors
) -> list[Candidate]:
    """A response of None fits the outcomes themselves. The more particular section of `priors` wins."""
    if not learners:
        raise InputError("Name at least one model.")
    sections, result = read_priors(priors, options), []
    kinds = [(name.split("+")[0], frozenset(find_response(name)[1])) for name in responses if name]
    if len(set(kinds)) < len(kinds):
        raise InputError("Two responses differ only in the order of +lapse and +bias. Drop one.")
    for learner in learners:
        update = Update("stable" if find_learner(learner).updates else "")
        for response in responses:
            model, written = (
                Model(learner, options, response, update, response is None),
                response or "outcomes",
            )
            overrides: dict[str, Any] = {}
            for section in (written.split("+")[0], written, learner, f"{learner}/{written}"):
                for name, entry in sections.get(section, {}).items():
                    # A Gaussian replaces a value that a more general section fixed.
                    overrides = merge(overrides, {name: {"fixed": None} | entry})
            own = {parameter.name for parameter in model.parameters}
            result.append(Candidate(model, model.prior({k: v for k, v in overrides.items() if k in own})))
    return result
