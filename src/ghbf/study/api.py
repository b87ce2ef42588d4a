"""The public functions `fit`, `simulate`, `recover` and `power`. Each does what its command does.

A model joins a learner, which turns outcomes into beliefs, to a response, which turns beliefs into behaviour.
A design is a table of trials for simulated subjects to play. A column's role is what it means to ghbf, such
as `choice`.

The functions' options are declared in `ghbf.study.settings`, and `with_keywords` adds them to each signature
and docstring.
"""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from ghbf.data.trials import Source
from ghbf.jobs.progress import Progress, ProgressCallback
from ghbf.numerics.devices import on_device
from ghbf.results.folder import Folder
from ghbf.study.fitting.analysis import run_study
from ghbf.study.keywords import with_keywords
from ghbf.study.output import storage
from ghbf.study.output.drawing_workers import DrawingWorkers
from ghbf.study.output.results import FitResult, PowerResult, RecoveryResult
from ghbf.study.power.analysis import run_power
from ghbf.study.power.request import prepare_power
from ghbf.study.prepare.request import prepare_fit, prepare_recovery, prepare_simulation
from ghbf.study.settings import StudySettings
from ghbf.study.simulation.recovery import run_recovery
from ghbf.study.simulation.subjects import simulate_subjects, with_truth
from ghbf.study.simulation.world import build_world

_FRAMES_TO_THE_CALLER = 4
"""A warning points at the user's line: past `_warn`, the public function, and the wrapper of `on_device`."""


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=_FRAMES_TO_THE_CALLER)


@with_keywords("fit")
@on_device("cpu")
def fit(
    data: Source,
    *,
    out: str | os.PathLike[str] | None = None,
    progress: ProgressCallback | Literal[False] | None = None,
    **options: Any,
) -> FitResult:
    """Fit learning models to each subject's trials, and compare the models.

    Every learner in `models` is paired with every response in `responses`. Doubts about the trials or the
    fits are given as warnings. A fit that fails raises nothing, but has a `status` other than `ok`.

    Args:
        data: The trials, one in each row: a DataFrame, a file, or a list of files.
        **options: The options of the command.
        out: A folder to save the result in. Fits that are cached there are not computed again.
        progress: A function that is called with a line of text at each step, such as `print`. By default
            only long stages are shown, with the time left. `False` shows nothing.

    Returns:
        The tables of the fits, the parameters, the beliefs and the comparison.

    Raises:
        InputError: If the trials, a model or an option cannot be used. The message names the cause.
        TypeError: If a keyword is unknown.

    Example:
        >>> import ghbf
        >>> trials = ghbf.simulate(subjects=4)
        >>> result = ghbf.fit(trials, models="rw", starts=2, draws=100, held_out=0)
        >>> result.fits[["subject", "model", "response", "status"]].head(2)
          subject model response status
        0  sim001    rw      bet     ok
        1  sim002    rw      bet     ok
    """
    settings = StudySettings.for_command("fit", options)
    shown = Progress.for_caller(progress)
    with shown.reading():
        study = prepare_fit(data, settings)
    if out is None:
        result = run_study(study, shown)
    else:
        with Folder(Path(out)).claimed("fit") as folder, folder.writing():
            storage.check_destination(folder, study)
            notice = storage.replacement_notice(folder)
            if notice is not None:
                _warn([notice])
            with DrawingWorkers(settings) as workers:
                workers.start(len(study.observed.subjects))
                result = run_study(study, shown, folder.root)
                edits_set_aside = result._store(folder, shown, workers.processes)
        _warn(edits_set_aside)
    _warn(result.warnings)
    return result


@with_keywords("simulate")
@on_device("cpu")
def simulate(design: Source | None = None, **options: Any) -> pd.DataFrame:
    """Draw subjects from a model's priors, and let them play a task.

    Args:
        design: Trials whose outcomes and rewards the simulated subjects get, one real subject after
            another: a DataFrame, a file, or a list of files. The default is the paper's task.
        **options: The options of the command.

    Returns:
        The simulated trials, which `ghbf.fit` can read. Each column is named after its role, and that of
        `reset_on` is named `sequence`. A subject's parameters are in the columns `true_<parameter>`.
        Stimuli are in `option_1` and so on, which `ghbf.fit` reads only if `columns` maps them.

    Raises:
        InputError: If the design, the model or an option cannot be used. The message names the cause.
        TypeError: If a keyword is unknown.

    Example:
        >>> import ghbf
        >>> trials = ghbf.simulate(subjects=4, priors={"rw": {"learning_rate": {"mean": 0}}})
        >>> trials.groupby("subject").size().to_dict()
        {'sim001': 255, 'sim002': 255, 'sim003': 255, 'sim004': 255}
        >>> list(trials.filter(like="true_"))
        ['true_learning_rate', 'true_inverse_temperature']
    """
    settings = StudySettings.for_command("simulate", options)
    study = prepare_simulation(design, settings)
    spec = study.specs[0]
    world = build_world(study.observed, settings)
    simulated = simulate_subjects(world, spec, settings.seed)
    _warn([*study.observed.warnings, *world.notes, *simulated.notes])
    return with_truth(simulated, spec)


@with_keywords("recover")
@on_device("cpu")
def recover(
    design: Source | None = None, *, progress: ProgressCallback | Literal[False] | None = None, **options: Any
) -> RecoveryResult:
    """Find out which parameters and which models a design can tell apart.

    Subjects are simulated from each model in turn. Every model is then fitted to them, and the estimates
    and the winning models are compared with the truth.

    Args:
        design: Trials whose outcomes and rewards the simulated subjects get, one real subject after
            another: a DataFrame, a file, or a list of files. The default is the paper's task.
        **options: The options of the command.
        progress: A function that is called with a line of text at each step, such as `print`. By default
            only long stages are shown, with the time left. `False` shows nothing.

    Returns:
        The tables of parameter recovery and of model recovery.

    Raises:
        InputError: If the design, a model or an option cannot be used. The message names the cause.
        TypeError: If a keyword is unknown.

    Example:
        >>> import ghbf
        >>> result = ghbf.recover(models="rw", subjects=10, starts=2)
        >>> result.recovery[["parameter", "n_ok", "verdict"]]
                     parameter  n_ok     verdict
        0        learning_rate    10  identified
        1  inverse_temperature    10  identified
    """
    settings = StudySettings.for_command("recover", options)
    study = prepare_recovery(design, settings)
    result = run_recovery(study, Progress.for_caller(progress))
    _warn(result.warnings)
    return result


@with_keywords("power")
@on_device("cpu")
def power(
    design: Source | None = None, *, progress: ProgressCallback | Literal[False] | None = None, **options: Any
) -> PowerResult:
    """Find out how many subjects and trials are needed to detect an effect.

    The effect is a `difference` between two groups, or a term of `vary` whose mean is in `population`. Whole
    studies are simulated, and each gets the hierarchical fit of `ghbf.fit`. Power is the share of them whose
    95% interval excludes 0.

    Args:
        design: Trials whose outcomes and rewards the simulated subjects get, one real subject after
            another: a DataFrame, a file, or a list of files. The default is the paper's task.
        **options: The options of the command.
        progress: A function that is called with a line of text at each step, such as `print`. By default
            only long stages are shown, with the time left. `False` shows nothing.

    Returns:
        The power at each number of subjects and trials, and every simulated study's estimates.

    Raises:
        InputError: If the design, the model or an option cannot be used, or if the request would take too
            long. The message names the cause.
        TypeError: If a keyword is unknown.

    Example:
        >>> import ghbf
        >>> people = {"rw": {"learning_rate": {"mean": -1, "variance": 0.25}}}
        >>> result = ghbf.power(population=people, difference={"learning_rate": 2}, subjects=20, repeats=3)
        >>> result.power[["subjects", "trials", "parameter", "term", "power"]]
           subjects  trials      parameter   term  power
        0        20     255  learning_rate  group    1.0
    """
    settings = StudySettings.for_command("power", options)
    study = prepare_power(design, settings)
    result = run_power(study, Progress.for_caller(progress))
    _warn(result.warnings)
    return result
