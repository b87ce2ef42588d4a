"""What `ghbf.fit`, `ghbf.recover` and `ghbf.power` return, and what `ghbf.load` gives back.

Each is the result of a study: some trials, and the models that were fitted to them or simulated on them. A
result can be saved in a folder, which is claimed (locked) meanwhile. There each file gets a provenance
record, which says what made it.
"""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from ghbf.base.settings import read_settings
from ghbf.errors import InputError
from ghbf.jobs.progress import Progress
from ghbf.jobs.workers import Workers
from ghbf.results.audit import find_problems
from ghbf.results.folder import Folder
from ghbf.results.records import Record
from ghbf.results.wording import counted
from ghbf.study.fitting.failure import refuse_to_replace_study
from ghbf.study.fitting.plan import Plan
from ghbf.study.output import layout, loading, overview, plotting, report, storage
from ghbf.study.output.drawing_workers import DrawingWorkers
from ghbf.study.output.events import events_files
from ghbf.study.output.gallery import Gallery
from ghbf.study.output.layout import Content
from ghbf.study.output.power_report import power_report
from ghbf.study.output.task import TaskDescription
from ghbf.study.output.text.methods import describe_methods
from ghbf.study.output.text.results import describe_results
from ghbf.study.prepare.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class _SavedStudy:
    """The folder that a result was loaded from, and the records that it held then."""

    folder: Folder
    records: dict[str, Record]
    texts: dict[str, str]
    """The methods and the results in words, by path. Older studies lack them."""
    task: TaskDescription | None

    def text(self, path: str) -> str:
        if path not in self.texts:
            raise InputError(
                f"{self.folder.root} has no {path}, because an earlier release made it. Fit its trials again."
            )
        return self.texts[path]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Result:
    """What the results of all commands share: their messages, and how they are saved."""

    notes: Sequence[str]
    warnings: Sequence[str]
    _study: Study | _SavedStudy = field(repr=False)
    _kind: ClassVar[str]
    """The command that gives such a result."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._in_a_line()}>"

    def _in_a_line(self) -> str:
        tables = [f"{name} ({len(getattr(self, name)):,} rows)" for name in layout.TABLES[self._kind]]
        return f"{', '.join(tables)}; {counted(len(self.warnings), 'warning')}"

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the tables, the report and their provenance to a folder, as the command does.

        A study that is already there is replaced, with a warning. Any of its files that you have edited is
        first moved to the subfolder `edited`.

        Args:
            folder: A new or empty folder, or one that holds a study of the same kind.

        Raises:
            InputError: If the folder holds something else, if another run is working in it, or if saving
                would overwrite one of this study's inputs.
        """
        with Folder(Path(folder)).claimed(self._kind) as claimed:
            self._check_destination(claimed)
            notice = storage.replacement_notice(claimed)
            if notice is not None:
                warnings.warn(notice, stacklevel=2)
            for sentence in self._store(claimed, Progress.for_caller(None)):
                warnings.warn(sentence, stacklevel=2)

    def _check_destination(self, folder: Folder) -> None:
        """Refuse a claimed folder in which saving this result would lose something."""
        if isinstance(self._study, Study):
            storage.check_destination(folder, self._study)

    def _store(self, folder: Folder, progress: Progress, workers: Workers | None = None) -> list[str]:
        """Replace the study in a claimed folder. `workers` draw the figures, if there are any.

        Returns a sentence for each edited file that was set aside.
        """
        if isinstance(self._study, _SavedStudy):
            return _copy_saved_study(self._study, folder)
        gallery = Gallery(self._study.settings.figures, folder, workers, progress)
        report_files = self._report(self._study, gallery)
        return storage.store(folder, self._study, self._files(), report_files, gallery.keys, progress)

    def _report(self, study: Study, gallery: Gallery) -> Mapping[str, Content]:
        """The report and its figures, by their paths in a folder."""
        raise NotImplementedError

    def _files(self) -> dict[str, Content]:
        """The results, by their paths in a folder."""
        files: dict[str, Content] = {}
        types_by_table = {}
        for name in layout.TABLES[self._kind]:
            table = getattr(self, name)
            files[layout.table_path(name)] = table
            types_by_table[name] = table.dtypes.astype(str).to_dict()
        files[layout.COLUMN_TYPES] = types_by_table
        files[layout.MESSAGES] = {"notes": list(self.notes), "warnings": list(self.warnings)}
        return files


def _copy_saved_study(saved: _SavedStudy, folder: Folder) -> list[str]:
    if saved.folder.records() != saved.records:
        raise InputError(
            f"{saved.folder.root} no longer holds the study that was loaded from it, so that study cannot be "
            "copied. Its tables can still be written one by one, with their to_csv."
        )
    if folder.root.samefile(saved.folder.root):
        return []
    loading.check_complete(saved.folder)
    return storage.copy_study(saved.folder, folder)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FitResult(_Result):
    """The result of `ghbf.fit`. In a saved folder, each table is a CSV file of the same name.

    Attributes:
        fits: One row for each subject and model, with the fit's `status`, log likelihood, log evidence and
            BIC. Only a fit whose status is `ok` has numbers.
        parameters: Each subject's estimates and 95% intervals, in natural units.
        beliefs: One row for each trial and model, with the learner's prediction, prediction error and
            surprise, beside the trial and your own columns.
        group: The comparison of the models over all subjects.
        sensitivity: That comparison under each of some variations, such as wider priors.
        predictions: How well each model predicts each subject's held-out trials.
        diagnostics: How each search ended, and the check of its evidence by importance sampling.
        widths: The width of each parameter's posterior, relative to that of its prior.
        population: The group's means, slopes and standard deviations. It has rows only in a hierarchical fit.
        means: In a hierarchical fit, the typical subject's value of each parameter in each group and
            condition, in natural units and with a 95% interval.
        subject_means: Each subject's own value in each of those groups and conditions.
        contrasts: Every pairwise difference between those groups or conditions, with its effect size.
        checks: The predictive checks, which set people's behaviour beside each model's.
        correlations: The correlations between parameters over people. It has rows only with `correlated`.
        reliability: Each parameter's correlation between two sessions. It has rows only with `retest`.
        posterior: Under MCMC, each model's draws as an xarray `DataTree`, which ArviZ reads.
        priors: The priors of the fits, which are the group's in a hierarchical fit. They can be passed on as
            `priors`, or to `ghbf.recover` as `population`.
        notes: What was read, and what was assumed.
        warnings: Every warning that the fit gave.

    Examples:
        >>> import ghbf
        >>> result = ghbf.fit(ghbf.simulate(subjects=4), models="rw", starts=2, draws=100, held_out=0)
        >>> result.parameters[["subject", "parameter"]].head(2)
          subject            parameter
        0  sim001        learning_rate
        1  sim001  inverse_temperature
        >>> result.priors["rw/bet"]["learning_rate"]["variance"]
        2.25
    """

    fits: pd.DataFrame
    parameters: pd.DataFrame
    beliefs: pd.DataFrame
    group: pd.DataFrame
    sensitivity: pd.DataFrame
    predictions: pd.DataFrame
    diagnostics: pd.DataFrame
    widths: pd.DataFrame
    population: pd.DataFrame
    means: pd.DataFrame
    subject_means: pd.DataFrame
    contrasts: pd.DataFrame
    checks: pd.DataFrame
    correlations: pd.DataFrame
    reliability: pd.DataFrame
    posterior: dict[str, Any]
    priors: dict[str, Any]
    _plan: Plan | None = field(default=None, repr=False)
    """It holds the cached fits, which are saved too. A loaded result has none."""
    _kind = "fit"

    def methods_text(self) -> str:
        """The methods for a paper: the equations, priors, coding and inference, with their references.

        Returns:
            Plain text, which a saved study also has in methods.txt. Square brackets mark what is left to you.
        """
        if isinstance(self._study, _SavedStudy):
            return self._study.text(layout.METHODS_TEXT)
        return describe_methods(self._study, self).as_text()

    def results_text(self) -> str:
        """The results for a paper: the comparison of the models, and the estimates of the first in rank.

        Returns:
            Plain text, which a saved study also has in results.txt.
        """
        if isinstance(self._study, _SavedStudy):
            return self._study.text(layout.RESULTS_TEXT)
        return "\n\n".join(describe_results(self._study, self)) + "\n"

    def plot_means(self, model: str | None = None) -> "Figure":
        """Plot each parameter by group and condition, in natural units, with the subjects as points.

        Args:
            model: A model such as `"rw/bet"`, or just its learner. The default is the one that ranks first.

        Returns:
            A Matplotlib figure. Save it with its `savefig`.

        Raises:
            InputError: If the study has no such model, or was not hierarchical.
        """
        return plotting.means(self, model)

    def plot_effects(self, model: str | None = None) -> "Figure":
        """Plot the population's means, slopes and deviations. `model` is as in `plot_means`."""
        return plotting.effects(self, model)

    def plot_estimates(self, model: str | None = None) -> "Figure":
        """Plot each subject's estimates with their intervals. `model` is as in `plot_means`."""
        return plotting.estimates(self, model)

    def plot_checks(self, model: str | None = None) -> "Figure":
        """Plot people's behaviour beside a model's simulations. `model` is as in `plot_means`."""
        return plotting.checks(self, model)

    def plot_comparison(self) -> "Figure":
        """Plot each model's evidence, its frequency and its protected exceedance probability."""
        return plotting.comparison(self)

    def plot_beliefs(self, subject: str) -> "Figure":
        """Plot each learner's predictions beside the outcomes and responses of the subject of this name."""
        if isinstance(self._study, Study):
            task = TaskDescription.of(self._study.observed)
        else:
            task = self._study.task or TaskDescription.from_beliefs(self.beliefs)
        return plotting.beliefs(self, str(subject), task)

    def _in_a_line(self) -> str:
        return overview.fit_in_a_line(self)

    def _repr_html_(self) -> str:
        """What a Jupyter notebook shows."""
        return overview.fit_as_html(self)

    def _check_destination(self, folder: Folder) -> None:
        refuse_to_replace_study(folder.root, self.fits)
        super()._check_destination(folder)

    def _store(self, folder: Folder, progress: Progress, workers: Workers | None = None) -> list[str]:
        refuse_to_replace_study(folder.root, self.fits)
        if workers is None and isinstance(self._study, Study):  # None were started before the fits.
            with DrawingWorkers(self._study.settings) as own_workers:
                own_workers.start(len(self._study.observed.subjects))
                sentences = super()._store(folder, progress, own_workers.processes)
        else:
            sentences = super()._store(folder, progress, workers)
        if self._plan is not None:
            with folder.writing():
                self._plan.save_cache(folder.root)
        return sentences

    def _report(self, study: Study, gallery: Gallery) -> Mapping[str, Content]:
        return {
            **report.fit_report(study, self, gallery),
            layout.METHODS_TEXT: self.methods_text(),
            layout.RESULTS_TEXT: self.results_text(),
            layout.TASK: TaskDescription.of(study.observed).as_stored(),
            **events_files(study.observed, self.beliefs),
        }

    def _files(self) -> dict[str, Content]:
        files = super()._files()
        files[layout.FITTED_PRIORS] = self.priors
        for model_name, draws in self.posterior.items():
            files[layout.posterior_path(model_name)] = draws
        return files


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RecoveryResult(_Result):
    """The result of `ghbf.recover`. In a saved folder, each table is a CSV file of the same name.

    Attributes:
        recovery: For each parameter, the correlation of its estimates with the truth, the share of 95%
            intervals that hold the truth, and a verdict.
        estimates: Each simulated subject's estimates and intervals, beside the `truth`.
        confusion: For the subjects of each `simulated` model, the share whom each `fitted` model fits best.
        notes: What was read, and what was assumed.
        warnings: Every warning that the recovery gave, such as of a parameter that cannot be identified.

    Example:
        >>> import ghbf
        >>> result = ghbf.recover(models="rw", subjects=10, starts=2)
        >>> result.confusion
          simulated  fitted  share_best  n_failed
        0    rw/bet  rw/bet         1.0         0
    """

    recovery: pd.DataFrame
    estimates: pd.DataFrame
    confusion: pd.DataFrame
    _kind = "recover"

    def _report(self, study: Study, gallery: Gallery) -> Mapping[str, Content]:
        return report.recovery_report(study, self, gallery)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PowerResult(_Result):
    """The result of `ghbf.power`. In a saved folder, each table is a CSV file of the same name.

    Attributes:
        power: For each number of `subjects` and `trials`, and each effect, the share of simulated studies
            that detect it, with a 95% interval and the number of studies whose fit failed.
        studies: Each simulated study's estimate and 95% interval of each effect.
        notes: What was read, and what was assumed.
        warnings: Every warning that the analysis gave, such as of studies whose fit failed.
    """

    power: pd.DataFrame
    studies: pd.DataFrame
    _kind = "power"

    def plot_power(self) -> "Figure":
        """Plot power against the size of the study, with a panel for each effect.

        Returns:
            A Matplotlib figure. Save it with its `savefig`.
        """
        from ghbf.study.output.plots.power import plot_power  # Matplotlib is slow to import.

        return plotting.for_caller(plot_power, self.power)

    def _report(self, study: Study, gallery: Gallery) -> Mapping[str, Content]:
        return power_report(study, self, gallery)


def load(folder: str | os.PathLike[str]) -> FitResult | RecoveryResult | PowerResult:
    """Open a saved study. No model's code is run.

    The tables equal those that the study returned, and their columns have the same types. There is a
    warning if a file has changed since it was written.

    Args:
        folder: A folder that `ghbf fit`, `ghbf recover`, `ghbf power` or a result's `save` wrote.

    Returns:
        A `FitResult`, a `RecoveryResult` or a `PowerResult`, according to what the folder holds.

    Raises:
        InputError: If the folder does not hold a study, or lacks one of its files.

    Example:
        >>> import tempfile
        >>> import ghbf
        >>> result = ghbf.recover(models="rw", subjects=10, starts=2)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     result.save(folder)
        ...     loaded = ghbf.load(folder)
        >>> loaded.estimates.equals(result.estimates)
        True
    """
    source = Folder.open(Path(folder))
    loading.check_complete(source)
    problems = find_problems(source)
    if problems:
        first_problem = next(iter(problems))
        warnings.warn(
            f"{folder} has changed since it was written: see {first_problem}, and 'ghbf audit'.", stacklevel=2
        )

    tables = loading.read_tables(source, changed_paths=problems)
    messages = loading.read_messages(source)
    saved = _SavedStudy(source, source.records(), loading.read_texts(source), loading.read_task(source))
    if source.kind() == "recover":
        return RecoveryResult(**tables, notes=messages.notes, warnings=messages.warnings, _study=saved)
    if source.kind() == "power":
        return PowerResult(**tables, notes=messages.notes, warnings=messages.warnings, _study=saved)
    return FitResult(
        **tables,
        posterior=loading.read_posteriors(source),
        priors=read_settings(source.root / layout.FITTED_PRIORS),
        notes=messages.notes,
        warnings=messages.warnings,
        _study=saved,
    )
