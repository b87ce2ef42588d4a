"""Reading the trials that a study's models need, and saying what was found.

`read_study` reads people's trials, to which models will be fitted. `read_design` reads a design, which is a
table of trials for simulated subjects to play. A model's learner turns outcomes into beliefs, and its
response turns beliefs into behaviour. The paper is Zhu et al. (2022).
"""

from dataclasses import replace

import pandas as pd

from ghbf.base.spelling import option
from ghbf.data.options import ReadingOptions
from ghbf.data.trials import Source, TrialTable, read_trials
from ghbf.errors import InputError, some_of
from ghbf.models.catalogue import find_response
from ghbf.models.task_checks import GO_BY_CUE
from ghbf.study.prepare.named_models import NamedModels
from ghbf.study.prepare.observed import ObservedTrials
from ghbf.study.prepare.payoff_scale import scale_notes
from ghbf.study.prepare.timing import split_timing_roles, with_timing
from ghbf.task.options import Options
from ghbf.task.sampling import generate
from ghbf.task.schedule import PAPER, Task
from ghbf.task.tables import as_table
from ghbf.task.trials import CHOICE

DEFAULT_REWARDS = [0.25, 0.5, 0.75, 1]
"""The paper's rewards, scaled so that they suit the default prior on the inverse temperature."""
TRIALS_IN_AN_ENVIRONMENT = 200
"""The length of a simulation that has no design, if the response brings its own task."""


def read_study(
    source: Source, reading: ReadingOptions, models: NamedModels, already_read: TrialTable | None = None
) -> ObservedTrials:
    """The trials to fit the models to. A source that is `already_read` is not read again."""
    reading, timing_columns = split_timing_roles(reading, models.declared_columns.names)
    read = already_read or read_trials(source, reading, models.chooses_arm, declared=models.declared_columns)
    observed = with_timing(_as_observed(read, models), timing_columns)
    if not models.responses and not observed.has_choices:
        return replace(observed, response_columns=())  # With no behaviour to fit, the outcomes are fitted.
    for learner in models.learners or ():
        if CHOICE in learner.observes and not observed.has_choices:
            raise InputError(f"{learner.name} needs choices. Add {option('column', 'choice=NAME')}.")
    return replace(
        observed, warnings=[*observed.warnings, *_incomplete_responses(observed), *_pooled_cues(observed)]
    )


def read_design(
    source: Source | None,
    reading: ReadingOptions,
    models: NamedModels,
    feedback: str,
    subjects: int,
    seed: int,
) -> ObservedTrials:
    """The trials on which the models are to be simulated. With no source they are of the paper's task."""
    if feedback == "chosen":
        models = models._replace(responses=models.responses or [find_response("choose_arm")])
        response = models.responses[0]
        if not (response.chooses_arm and CHOICE in response.observes):
            raise InputError(
                f"{option('feedback', 'chosen')} shows the chosen arm, but {response.name} does not choose "
                "an arm. Use choose_arm."
            )

    _check_environment(models, feedback)
    declared = models.declared_columns
    reading, _ = split_timing_roles(reading, declared.names)  # A simulation has no use for them.
    # The design must give every column that a model reads and the simulated response does not produce.
    needed = [name for name in declared.names if name not in models.response_columns]
    if source is None:
        if needed:
            raise InputError(
                f"The models read the column '{needed[0]}', which the paper's task lacks. Give a design: a "
                "table of trials with that column and the outcomes."
            )
        table = default_design(bool(models.chooses_arm), subjects, seed)
        if models.environment:  # It replaces the outcomes, so these only say how many arms there are.
            table = table.filter(regex="^(subject|outcome_)")
            table = table.groupby("subject").head(TRIALS_IN_AN_ENVIRONMENT)
        source = table
    read = read_trials(source, reading, models.chooses_arm, simulating=True, declared=declared)
    design = _as_observed(read, models)

    for name in needed:
        if name not in design.table:
            raise InputError(f"A model observes '{name}', which no response produces. Add it to the design.")
    learns_from_choice = any(CHOICE in learner.observes for learner in models.learners or ())
    if learns_from_choice and not (design.has_choices or declared.needs_choice):
        raise InputError("A learner needs choices, which neither the response nor the design gives.")
    if feedback != "design" and not design.options.outcome_kind.can_be_hidden:
        raise InputError(
            f"A category is seen whatever is chosen, so {option('feedback')} does not apply. Drop it."
        )
    return design


def _check_environment(models: NamedModels, feedback: str) -> None:
    """All the models of a simulation play one task, so they must agree on it."""
    if models.environment is None:
        return
    for response in models.responses:
        if response.environment is not models.environment:
            raise InputError(
                f"One of these models brings the rules of its task, and the response {response.name} does "
                "not have the same environment. Simulate with the response that belongs to the task."
            )
    if feedback == "all":
        raise InputError(f"This task decides what is shown, so {option('feedback')} does not apply. Drop it.")


def default_design(chooses_arm: bool, subjects: int, seed: int) -> pd.DataFrame:
    """The paper's task: both of its arms for a choice of arm, and its first arm alone for a bet."""
    settings = PAPER.model_dump() | {"rewards": DEFAULT_REWARDS}
    if chooses_arm:
        settings["response"] = "choose_arm"
    else:
        settings["probabilities"] = settings["probabilities"][:1]
    task = Task.model_validate(settings)
    datasets = generate(task, "bernoulli", seed, range(1, subjects + 1))
    table = as_table(datasets, task.options).rename(columns={"dataset": "subject"})
    return table[["subject", *task.options.outcome_columns, *task.options.reward_columns]]


def _as_observed(read: TrialTable, models: NamedModels) -> ObservedTrials:
    declared = models.declared_columns
    options = Options(read.arms.number, read.arms.chosen, outcome=read.arms.outcome, stimuli=read.stimuli)

    table = read.table.assign(trial=read.table.groupby("subject").cumcount() + 1)
    order = ["subject", "trial", "sequence", "interval", *declared.inputs, *options.stimulus_columns]
    order += [*options.outcome_columns, *options.reward_columns, CHOICE, *declared.observed]
    observed = ObservedTrials(
        table=table.filter(order),
        options=options,
        response_columns=models.response_columns,
        input_columns=declared.inputs,
        observed_columns=declared.observed,
        levels=read.levels,
        probabilities=None if models.environment else read.probabilities,
        environment=models.environment,
        task_checks=models.task_checks,
        own=read.own,
        roles=read.roles,
        unused_columns=read.unused_columns,
        extremes=read.extremes,
        checksums=read.checksums,
        warnings=read.warnings,
    )
    observed.check_size()
    return replace(observed, notes=[*_summary(observed), *read.notes, *scale_notes(observed)])


def _summary(observed: ObservedTrials) -> list[str]:
    """How many subjects, trials, arms and sequences there are, and what is missing."""
    table = observed.table
    options = observed.options
    lengths = table.groupby("subject").size()
    each = " to ".join(f"{length:,}" for length in sorted({lengths.min(), lengths.max()}))
    counts = [f"Subjects: {len(lengths):,}.", f"Trials: {len(table):,} ({each} each)."]

    unseen = table[options.outcome_columns].isna()
    no_trial_shows_every_arm = unseen.any(axis=1).all()
    if no_trial_shows_every_arm and not unseen.all(axis=None):
        counts.append(f"Trials that show nothing: {unseen.all(axis=1).sum():,}.")
    else:
        counts.append(f"Unseen outcomes: {unseen.sum(axis=None):,}.")
    if observed.has_choices:
        counts.append(f"Missed choices: {table[CHOICE].isna().sum():,}.")
    for name in table.filter(observed.observed_columns):
        counts.append(f"Trials with no {name}: {table[name].isna().sum():,}.")

    notes = [" ".join(counts)]
    if options.stimuli:
        notes.append(f"Stimuli: up to {options.stimuli} in a sequence. Positions: {options.arms}.")
    elif options != Options(options.arms):  # The paper's kind of task needs no comment.
        notes.append(f"{options.outcome_kind.arms_in_words}: {options.arms}.")
    if "sequence" in table:
        most = table.groupby("subject")["sequence"].nunique().max()
        notes.append(f"Each subject has up to {most:,} sequences, each with beliefs of its own.")
    return notes


def _incomplete_responses(observed: ObservedTrials) -> list[str]:
    """A warning of trials that have some of the response's columns, and so look as if they counted."""
    filled = observed.table[list(observed.response_columns)].notna()
    incomplete = filled.any(axis=1) & ~filled.all(axis=1)
    if not incomplete.any():
        return []
    subjects = some_of(list(observed.table["subject"][incomplete].unique()))
    return [
        f"{incomplete.sum():,} trials of {subjects} have only some of {', '.join(filled.columns)}. The "
        "models learn from these trials, but their responses are left out of the likelihood."
    ]


def _pooled_cues(observed: ObservedTrials) -> list[str]:
    if GO_BY_CUE not in observed.task_checks or "sequence" in observed.table:
        return []
    return [
        "All the go/no-go trials are learned as those of one cue. If there are several cues, add "
        f"{option('reset-on', 'COLUMN')} with their column."
    ]
