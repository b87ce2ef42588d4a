"""The config: its schema, and how a user's file combines with the default. docs/config.md is the manual."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ghbf.base import limits
from ghbf.base.locations import WORKFLOW
from ghbf.base.settings import (
    PriorSetting,
    Section,
    Whole,
    check_size,
    merge,
    read_settings,
    validate,
    without_nulls,
)
from ghbf.errors import InputError, suggest
from ghbf.inference.priors import build_prior
from ghbf.inference.vetting import check_form
from ghbf.models.catalogue import find_learner, find_response
from ghbf.models.learner import Source, Update
from ghbf.models.model import Model
from ghbf.models.parameters import declared
from ghbf.models.response import Response
from ghbf.replication.contenders import Contender, OwnFiles, as_overrides, paper_prior
from ghbf.task.schedule import Task

RESERVED = ("archive", "datasets", "figures", "fits", "logs", "notebooks", "provenance", "robustness")


def _model_name(key: str) -> str:
    return Path(key).stem if key.endswith(".py") else key


class ModelSetting(Section):
    priors: dict[str, PriorSetting | None] = {}
    bic_parameters: Annotated[Whole, Field(ge=0)] | None = None


class Analysis(Section):
    """The defaults are the `corrected` analysis."""

    extends: str | None = None
    description: str = ""
    task: Task
    outcomes: Literal["bernoulli", "exact_counts"] = "bernoulli"
    actions: Literal["ideal", "inverted"] = "ideal"
    update: Literal["newton", "stable"] = "newton"
    lagged_variance: bool = False
    prior_constant: bool = True
    likelihood: Literal["actions", "outcomes"] = "actions"
    held_out: Annotated[Whole, Field(ge=0)] = 0
    starts: Annotated[Whole, Field(ge=1, le=limits.STARTS)] = 1
    figures: bool = True
    models: dict[str, ModelSetting]
    compare: tuple[str, str] | None = None
    response_priors: dict[str, PriorSetting | None] = {}

    @field_validator("models", mode="before")
    @classmethod
    def _without_removed(cls, models: Any) -> Any:
        return without_nulls(models) if isinstance(models, dict) else models

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.update == "stable" and self.lagged_variance:
            raise ValueError("'update: stable' cannot be combined with 'lagged_variance: true'. Change one")
        if self.task.drift and self.outcomes == "exact_counts":
            raise ValueError(
                "a drift has no blocks to count in. Set 'outcomes: bernoulli', or this analysis to null"
            )
        if self.held_out >= self.task.trials:
            raise ValueError(f"'held_out' must be below the task's {self.task.trials} trials")
        if len(set(self.rivals) & set(map(_model_name, self.models))) < 2:
            raise ValueError(
                f"'compare' needs two different entries of 'models', which has {list(self.models)}"
            )
        return self

    @property
    def rivals(self) -> tuple[str, ...]:
        """M1 and M2."""
        return tuple(map(_model_name, self.compare or tuple(self.models)[:2]))


class Compute(Section):
    device: Literal["cpu", "gpu"] = "cpu"
    chunk_size: Annotated[Whole, Field(ge=1)] | None = None


class TopLevel(Section):
    seed: Annotated[Whole, Field(ge=0)]
    n_datasets: Annotated[Whole, Field(ge=1, le=limits.DATASETS)]
    example_dataset: Annotated[Whole, Field(ge=1)] = 1
    task: Task
    compute: Compute = Compute()
    analyses: dict[str, dict[str, Any] | None]
    robustness: dict[str, dict[str, Any] | None] = {}

    @model_validator(mode="after")
    def _has_example(self) -> Self:
        if self.example_dataset > self.n_datasets:
            raise ValueError(f"example_dataset must be at most n_datasets, which is {self.n_datasets}")
        return self


@dataclass(frozen=True)
class Config:
    whole: dict[str, Any]
    """The default with the user's changes, as written to the results. Loading it gives this config again."""
    top: TopLevel
    analyses: dict[str, Analysis]
    variations: dict[str, Analysis]
    """The analyses under `robustness`."""
    contenders: dict[str, dict[str, Contender]] = field(compare=False)
    """By analysis or variation, then by model."""

    @property
    def sources(self) -> dict[str, Source]:
        """The user's own code, by where it is stored."""
        models = (one.model for some in self.contenders.values() for one in some.values())
        return {source.file: source for model in models for source in model.sources}


def default_settings() -> dict[str, Any]:
    return read_settings(WORKFLOW / "config" / "default.yaml")


def load_config(changes: dict[str, Any], home: Path = Path(), complete: bool = False) -> Config:
    """Paths of .py files start from `home`. A `complete` config, as a folder stores it, takes no defaults."""
    check_size(changes, "The config")
    files = OwnFiles(home)
    whole = merge({} if complete else default_settings(), files.rewrite(changes))
    top = validate(TopLevel, _with_response(whole, "", files)[0])
    main, extra = without_nulls(top.analyses), without_nulls(top.robustness)
    if not main:
        raise InputError("analyses: every analysis was removed. Keep at least one.")
    if len(main) + len(extra) > limits.ANALYSES:
        raise InputError(
            f"analyses: the limit is {limits.ANALYSES}, with those under robustness. Split the run."
        )
    # A variation goes when the analysis that it varies is set to null.
    removed = [name for name in top.analyses if name not in main]
    extra = {name: given for name, given in extra.items() if given.get("extends") not in removed}
    _check_names([*main, *extra])

    def expanded(given: dict[str, Any], key: str, ancestors: tuple[str, ...]) -> dict[str, Any]:
        base = given.get("extends")
        if base is None:
            return merge({"task": whole["task"], "models": {"ghbf": {}, "rw": {}}}, given)
        if base not in list(main):
            raise InputError(f"{key}.extends: there is no analysis '{base}'. {suggest(str(base), main)}")
        if base in ancestors:
            raise InputError(f"{key}.extends: '{base}' ends up extending itself. Break the circle.")
        return merge(
            expanded(main[base], f"analyses.{base}", (*ancestors, base)) | {"description": ""}, given
        )

    analyses, contenders = {}, {}
    for section, group in (("analyses", main), ("robustness", extra)):
        for name, given in group.items():
            key = f"{section}.{name}"
            settings, response = _with_response(expanded(given, key, ()), f"{key}.", files)
            analyses[name] = validate(Analysis, settings, key)
            contenders[name] = _contenders(analyses[name], response, key, files)
    return Config(whole, top, {n: analyses[n] for n in main}, {n: analyses[n] for n in extra}, contenders)


def _with_response(settings: dict[str, Any], prefix: str, files: OwnFiles) -> tuple[dict[str, Any], Response]:
    """`task.response` may name any response. The task itself is told only which kind of choice that makes."""
    task = settings.get("task")
    if not isinstance(task, dict) or task.get("response") is None:
        return settings, find_response("bet")
    try:
        response = find_response(files.original(str(task["response"])))
    except InputError as error:
        raise InputError(f"{prefix}task.response: {error}") from None
    return merge(settings, {"task": {"response": "choose_arm" if response.chooses_arm else "bet"}}), response


def _check_names(names: list[str]) -> None:
    for index, name in enumerate(names):
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
            raise InputError(
                f"analyses: {name!r} names a folder, so use up to 64 letters, digits, '_', '-' and '.'. "
                "Other text can go in its 'description'."
            )
        if name.lower() in RESERVED or re.search(r"\.(csv|json|yaml|html|md)$", name.lower()):
            raise InputError(
                f"analyses: '{name}' clashes with the results' own files and folders. Rename it."
            )
        if name.lower() in map(str.lower, names[:index]):
            raise InputError(
                f"analyses: '{name}' is used twice, counting robustness and ignoring case. Rename one."
            )


def _contenders(analysis: Analysis, response: Response, key: str, files: OwnFiles) -> dict[str, Contender]:
    options, shared, result = analysis.task.options, as_overrides(analysis.response_priors), {}
    try:
        for name, setting in analysis.models.items():
            place = f"{key}.models: "
            learner = find_learner(files.original(name), Update(analysis.update, analysis.lagged_variance))
            model = Model(learner, response, options, analysis.likelihood == "outcomes")
            check_form(model)
            place = f"{key}.response_priors."
            build_prior(declared(response.parameters, options.count), shared)
            place = f"{key}.models.{learner.name}.priors."
            prior = paper_prior(model, shared, as_overrides(setting.priors))
            count = len(prior.mean) if setting.bic_parameters is None else setting.bic_parameters
            result[learner.name] = Contender(model, prior, count)
    except InputError as error:
        raise InputError(f"{place}{error}") from None
    return result
