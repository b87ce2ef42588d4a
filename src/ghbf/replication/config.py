"""The config: its schema, and how a user's file combines with the default. docs/config.md is the manual."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ghbf.base import limits
from ghbf.base.locations import WORKFLOW
from ghbf.base.settings import PriorSetting, Section, Whole, merge, read_settings, validate, without_nulls
from ghbf.errors import InputError, suggest
from ghbf.inference.model import Model
from ghbf.inference.priors import Prior, build_prior
from ghbf.models.learners.base import Update, find_learner
from ghbf.models.responses.base import response_parameters
from ghbf.task.schedule import Task

RESERVED = ("archive", "datasets", "figures", "fits", "logs", "notebooks", "provenance", "robustness")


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
        if len(set(self.rivals) & set(self.models)) < 2:
            raise ValueError(
                f"'compare' needs two different entries of 'models', which has {list(self.models)}"
            )
        return self

    @property
    def rivals(self) -> tuple[str, ...]:
        """M1 and M2."""
        return self.compare or tuple(self.models)[:2]

    def model(self, learner: str) -> Model:
        update = Update(self.update, self.lagged_variance) if find_learner(learner).updates else Update()
        return Model(learner, self.task.options, self.task.response, update, self.likelihood == "outcomes")

    def prior(self, learner: str) -> Prior:
        overrides = merge(_overrides(self.response_priors), _overrides(self.models[learner].priors))
        return self.model(learner).prior(overrides, paper=True)


def _overrides(priors: dict[str, PriorSetting | None]) -> dict[str, dict[str, Any]]:
    return {name: prior.model_dump(exclude_none=True) for name, prior in priors.items() if prior}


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


def load_config(changes: dict[str, Any]) -> Config:
    whole = merge(read_settings(WORKFLOW / "config" / "default.yaml"), changes)
    top = validate(TopLevel, whole)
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

    def checked(group: dict[str, Any], section: str) -> dict[str, Analysis]:
        return {
            name: _analysis(expanded(given, f"{section}.{name}", ()), f"{section}.{name}")
            for name, given in group.items()
        }

    return Config(whole, top, checked(main, "analyses"), checked(extra, "robustness"))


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


def _analysis(given: dict[str, Any], key: str) -> Analysis:
    analysis = validate(Analysis, given, key)
    place = f"{key}.response_priors."
    try:
        build_prior(
            response_parameters(analysis.task.response, analysis.task.options),
            _overrides(analysis.response_priors),
        )
        for learner in analysis.models:
            place = f"{key}.models: "
            find_learner(learner)
            place = f"{key}.models.{learner}.priors."
            analysis.prior(learner)
    except InputError as error:
        raise InputError(f"{place}{error}") from None
    return analysis
