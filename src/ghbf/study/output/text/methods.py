"""The methods of a fit, as paragraphs that can be pasted into a paper.

`study` holds the trials, models and settings, and `result` the tables that were computed from them. A model
joins a learner, which turns outcomes into beliefs, to a response, which turns beliefs into behaviour. Where
only the user can supply something, such as the equations of their own model, the text has square brackets.
"""

from __future__ import annotations

from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING

from ghbf.results.pages import significant
from ghbf.results.wording import counted
from ghbf.study.check_names import is_one_step
from ghbf.study.output.text import references
from ghbf.study.output.text.coding import describe_formulas
from ghbf.study.output.text.learners import describe_learners
from ghbf.study.output.text.phrases import listed
from ghbf.study.output.text.population import describe_population
from ghbf.study.output.text.priors import describe_priors
from ghbf.study.output.text.references import Bibliography
from ghbf.study.output.text.responses import describe_responses

if TYPE_CHECKING:
    from ghbf.study.output.results import FitResult
    from ghbf.study.prepare.study import Study


@dataclass(frozen=True)
class Methods:
    paragraphs: list[str]
    references: list[str]
    """The works that the paragraphs cite, in alphabetical order."""

    def as_text(self) -> str:
        blocks = list(self.paragraphs)
        if self.references:
            blocks.append("\n".join(["References", *self.references]))
        return "\n\n".join(blocks) + "\n"


def describe_methods(study: Study, result: FitResult) -> Methods:
    """Say what was fitted to what, and how: the models, their parameters, the population, and the fits."""
    bibliography = Bibliography()
    models = [_data_and_software(study), *_models(study, bibliography)]
    parameters = [*describe_formulas(study), *describe_priors(study.specs)]
    population = describe_population(study, result, bibliography) if study.settings.hierarchical else []
    inference = _subject_fits(study)
    if len(result.group) > 1:
        inference += _model_comparison(study, bibliography)
    if not result.checks.empty:
        inference.append(_predictive_checks(result))

    paragraphs = [
        " ".join(sentences) for sentences in (models, parameters, population, inference) if sentences
    ]
    return Methods(paragraphs, bibliography.entries)


def _data_and_software(study: Study) -> str:
    lengths = study.observed.table.groupby("subject").size()
    if lengths.min() == lengths.max():
        trials = counted(lengths.max(), "trial")
    else:
        trials = f"{lengths.min():,} to {lengths.max():,} trials"
    if len(lengths) > 1:
        trials += " each"
    return (
        f"We analysed {counted(len(lengths), 'subject')} with {trials} in ghbf {version('ghbf')} "
        f"(JAX {version('jax')}, NumPy {version('numpy')}; seed {study.settings.seed})."
    )


def _models(study: Study, bibliography: Bibliography) -> list[str]:
    observed = study.observed
    models = [spec.model for spec in study.specs]
    learners = {model.learner.name: model.learner for model in models}
    responses = {
        model.scored_response.name: model.scored_response for model in models if model.scored_response
    }

    learning = describe_learners(list(learners.values()), observed.options, bibliography)
    has_rewards = any(observed.table.filter(observed.options.reward_columns).ne(1).any())
    responding = describe_responses(list(responses.values()), observed.options, has_rewards)
    if not responses:
        responding = ["There were no responses, so the likelihood was that of the outcomes themselves."]
    elif len(models) < len(learners) * len(responses):
        pairings = ", ".join(model.name for model in models)
        responding.append(f"The pairings of learner and response were {pairings}.")
    elif len(learners) > 1 and len(responses) > 1:
        responding.append("Every learner was paired with every response.")
    return [_notation(study, " ".join(learning)), *learning, *responding, *_special_trials(study)]


def _notation(study: Study, equations: str) -> str:
    """Define the symbols that the learners share. σ and ε are defined only if the equations use them."""
    options = study.observed.options
    task = f"{options.arms} sources of outcomes (arms)"
    if options.arms == 1:
        task = "one source of outcomes (an arm)"
    if options.stimuli:
        task = (
            f"up to {options.stimuli} stimuli in a sequence of trials, and each was a source of outcomes (an "
            "arm) wherever it was shown"
        )
    symbols = [options.outcome_kind.symbols_in_words]
    if "σ" in equations:
        symbols.append("σ is the logistic function")
    if "ε" in equations and "interval" in study.observed.table:
        symbols.append("ε is the time since the previous trial")
    elif "ε" in equations:
        symbols.append("ε, the time between trials, is 1")
    return f"The task had {task}. Below, {'; '.join(symbols)}."


def _special_trials(study: Study) -> list[str]:
    observed = study.observed
    table = observed.table
    sentences = []
    if table[observed.options.outcome_columns].isna().any(axis=None):
        sentences.append("The learners were given only the outcomes that the subject saw.")
    if observed.options.stimuli and observed.has_choices and observed.options.chooses_arm:
        sentences.append(
            "Each choice was among the stimuli on offer. Any choice trace belonged to a stimulus, and any "
            "bias to a position."
        )
    n_missed = int(table[list(observed.response_columns)].isna().any(axis=1).sum())
    if n_missed:
        sentences.append(
            f"Trials with a missing response ({n_missed:,} of {len(table):,}) were left out of the "
            "likelihood, but any outcome shown on them was learned from."
        )
    n_sequences = observed.shape[1]
    if n_sequences > 1:
        shared = "within a session " if observed.sessions else ""
        sentences.append(
            f"A subject's trials formed up to {n_sequences:,} sequences, which shared their parameters "
            f"{shared}and each began with fresh beliefs."
        )
    return sentences


def _subject_fits(study: Study) -> list[str]:
    settings = study.settings
    searches = "one BFGS search" if settings.starts == 1 else f"the best of {settings.starts} BFGS searches"
    prior = ", with the estimated population as the prior" if settings.hierarchical else ""
    if settings.method == "mcmc":
        estimates = "Subjects' estimates are posterior medians, and their log evidences come from"
    else:
        estimates = "Subjects' estimates are these modes. Their intervals and log evidences come from"
    sentences = [
        f"Each subject's posterior mode on the unbounded scale was found by {searches}{prior}.",
        f"{estimates} Laplace's approximation at the mode. The evidences were checked by importance sampling "
        f"with {settings.draws:,} draws.",
    ]
    if any(spec.prior.discrete for spec in study.specs):
        sentences.append("They were summed over the values of any parameter with a discrete prior.")
    return sentences


def _model_comparison(study: Study, bibliography: Bibliography) -> list[str]:
    settings = study.settings
    cited = bibliography.cite(references.RANDOM_EFFECTS_SELECTION, references.PROTECTED_EXCEEDANCE)
    grounds = [f"by random-effects selection with protected exceedance probabilities {cited}"]
    if settings.held_out:
        percent = significant(100 * settings.held_out)
        grounds.append(
            f"by the probability of each subject's last {percent}% of trials, under a separate fit to the "
            "earlier ones"
        )
    sentences = [f"Models were compared {listed(grounds)}."]
    if settings.hierarchical:
        remedy = "we therefore rank the models by the held-out trials"
        if not settings.held_out:
            remedy = "no trials were held out to check the ranking"
        sentences.append(
            "The evidences are not penalised for the population's parameters, which were estimated from the "
            f"same subjects, so they favour the larger models; {remedy}."
        )
    return sentences


def _predictive_checks(result: FitResult) -> str:
    if is_one_step(result.checks):
        return (
            "For posterior predictive checks, each trial's response was drawn many times from the model, "
            "given the subject's real choices and outcomes up to that trial, with parameters drawn from the "
            "subject's posterior."
        )
    return (
        "For posterior predictive checks, each model played the subjects' trials many times, with parameters "
        "drawn from each subject's posterior."
    )
