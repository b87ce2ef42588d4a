"""A study's work as jobs that any process can do, and whose results go into the cache.

Each model is fitted to the subjects in batches, a job for each. In a hierarchical study, jobs that fit the
model's population come first. The coding check, which fits a baseline model to recoded trials, is also done
in batches.

A study is people's trials, with the models and settings to apply to them. A `spec` is a model with its prior.
A population is the group's distribution of a model's parameters, and serves as each subject's prior. The
cache holds a result under a key, which stands for the model and settings, and a name within that key.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from math import ceil, prod
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from ghbf.inference.model_spec import ModelSpec
from ghbf.jobs.cache import Cache
from ghbf.jobs.progress import Progress, Stage
from ghbf.jobs.workers import map_on_threads
from ghbf.study.fitting.cache_keys import batch_name, coding_check_key, model_key, subject_hashes
from ghbf.study.fitting.coding import evidence_under_corrections
from ghbf.study.fitting.population import PopulationFit, TrialSet, fit_population
from ghbf.study.fitting.subjects import SubjectFits, fit_subjects, rows_of_subjects
from ghbf.study.prepare.study import Study

MOST_SUBJECTS_PER_BATCH = 64
MOST_TRIALS_PER_BATCH = 250_000
"""Batches are small enough for memory, and for a killed study to lose little."""
COST_OF_A_CODING_CHECK = 0.5
"""Its rough time, as a share of one subject's fit. Only the estimate of the time left depends on it."""


class JobKind(StrEnum):
    POPULATION = "population"
    SUBJECTS = "subjects"
    CODING_CHECK = "coding_check"


@dataclass(frozen=True)
class Job:
    """A piece of work that fills one entry of the cache."""

    kind: JobKind
    key: str
    """The cache key, which also tells the model."""
    name: str
    """The entry's name: a population's `TrialSet`, or a hash of a batch's subjects."""
    subjects: tuple[int, ...] = ()
    """The indices of a batch's subjects."""


@dataclass(frozen=True)
class FittedBatch:
    """The cached result of a SUBJECTS job."""

    subject_hashes: list[str]
    subject_fits: SubjectFits


@dataclass(frozen=True)
class CheckedBatch:
    """The cached result of a CODING_CHECK job."""

    subject_hashes: list[str]
    evidences: pd.DataFrame


Batch = TypeVar("Batch", FittedBatch, CheckedBatch)


class Plan:
    """The jobs that a study still needs, and the results of those that are in the cache."""

    def __init__(self, study: Study, cache: Cache) -> None:
        self.study = study
        self._cache = cache
        self._subject_hashes = subject_hashes(study.observed)
        self._model_keys = {spec.name: model_key(study, spec, self._subject_hashes) for spec in study.specs}
        self._coding_key = coding_check_key(study, study.baseline) if study.baseline else None

    def cache_keys(self) -> list[str]:
        """Every cache key of the study."""
        keys = list(self._model_keys.values())
        if self._coding_key:
            keys.append(self._coding_key)
        return keys

    # What is still to be done

    def pending_jobs(self) -> list[Job]:
        """The jobs whose results are not in the cache yet, in an order in which they can be done."""
        return [*self._pending_populations(), *self._pending_subject_fits(), *self._pending_coding_checks()]

    def _pending_populations(self) -> Iterator[Job]:
        # Neighbouring jobs are of different models, so that threads compile different programs at once.
        for trial_set in self.trial_sets():
            for spec in self.study.specs:
                if self.population_fit(spec, trial_set) is None:
                    yield Job(JobKind.POPULATION, self._model_keys[spec.name], trial_set.value)

    def trial_sets(self) -> list[TrialSet]:
        """The trials to which each model's population is fitted. There are none unless it is hierarchical."""
        settings = self.study.settings
        if not settings.hierarchical:
            return []
        return [TrialSet.ALL, TrialSet.EARLIER] if settings.held_out else [TrialSet.ALL]

    def _pending_subject_fits(self) -> Iterator[Job]:
        for key in self._model_keys.values():
            yield from self._pending_batches(JobKind.SUBJECTS, key, FittedBatch)

    def _pending_coding_checks(self) -> Iterator[Job]:
        if self._coding_key:
            yield from self._pending_batches(JobKind.CODING_CHECK, self._coding_key, CheckedBatch)

    def _pending_batches(self, kind: JobKind, key: str, batch_type: type[Batch]) -> Iterator[Job]:
        cached_hashes = set()
        for batch in self._cached_batches(key, batch_type):
            cached_hashes.update(batch.subject_hashes)
        missing = [index for index, own in enumerate(self._subject_hashes) if own not in cached_hashes]

        trials_per_subject = prod(self.study.observed.shape[1:])
        batch_size = int(np.clip(MOST_TRIALS_PER_BATCH // trials_per_subject, 1, MOST_SUBJECTS_PER_BATCH))
        for start in range(0, len(missing), batch_size):
            subjects = tuple(missing[start : start + batch_size])
            yield Job(kind, key, batch_name(self._hashes_of(subjects)), subjects)

    def _hashes_of(self, subjects: tuple[int, ...]) -> list[str]:
        return [self._subject_hashes[index] for index in subjects]

    # Doing it

    def complete(self, progress: Progress) -> None:
        """Do every pending job in this process."""
        settings = self.study.settings
        populations = list(self._pending_populations())
        subject_fits = list(self._pending_subject_fits())
        coding_checks = list(self._pending_coding_checks())

        n_fits = len(self.study.specs) * len(self._subject_hashes)
        n_new_fits = sum(len(job.subjects) for job in subject_fits)
        n_coding_checks = sum(len(job.subjects) for job in coding_checks)
        if n_new_fits < n_fits:
            progress.say(f"Reusing {n_fits - n_new_fits:,} of the {n_fits:,} fits from this folder's cache")

        if settings.method == "mcmc":  # A population's chains share the cores, and show their own progress.
            for job in populations:
                self.perform(job, progress)
            populations = []

        # A study with fewer batches than cores, such as one of a single subject, divides each batch further.
        threads_for_each_batch = ceil(settings.threads / max(len(subject_fits), 1))
        stages = {
            JobKind.POPULATION: Stage("Populations", len(populations), cost=len(self._subject_hashes)),
            JobKind.SUBJECTS: Stage("Fits", n_new_fits),
            JobKind.CODING_CHECK: Stage("Coding checks", n_coding_checks, cost=COST_OF_A_CODING_CHECK),
        }
        with progress.track(*stages.values()) as tracker:

            def perform_and_count(job: Job) -> None:
                with tracker.working_on(stages[job.kind].name, steps=len(job.subjects) or 1):
                    self.perform(job, progress, threads_for_each_batch)

            map_on_threads(perform_and_count, populations, settings.threads)
            map_on_threads(perform_and_count, [*subject_fits, *coding_checks], settings.threads)

    def perform(self, job: Job, progress: Progress, threads_for_a_batch: int = 1) -> None:
        """Do one job, and cache its result. A model's populations must be in the cache before its fits."""
        result: PopulationFit | FittedBatch | CheckedBatch
        match job.kind:
            case JobKind.POPULATION:
                result = self._fit_population(job, progress)
            case JobKind.SUBJECTS:
                result = self._fit_subjects(job, progress, threads_for_a_batch)
            case JobKind.CODING_CHECK:
                result = self._check_coding(job, progress)
        self._cache.put(job.key, job.name, result)

    def _fit_population(self, job: Job, progress: Progress) -> PopulationFit:
        spec = self.study.specs[self._model_index(job)]
        trial_set = TrialSet(job.name)
        progress.say(f"Estimating the population of {trial_set.describe(spec)}")
        return fit_population(self.study, spec, trial_set, progress)

    def _fit_subjects(self, job: Job, progress: Progress, threads: int) -> FittedBatch:
        index = self._model_index(job)
        spec = self.study.specs[index]
        progress.say(
            f"Fitting {spec.name} ({index + 1} of {len(self.study.specs)}){self._which_subjects(job)}"
        )
        population = self.population_fit(spec, TrialSet.ALL)
        earlier_population = self.population_fit(spec, TrialSet.EARLIER)
        subjects = np.array(job.subjects)
        subject_fits = fit_subjects(self.study, spec, subjects, population, earlier_population, threads)
        return FittedBatch(self._hashes_of(job.subjects), subject_fits)

    def _check_coding(self, job: Job, progress: Progress) -> CheckedBatch:
        study = self.study
        assert study.baseline is not None
        progress.say(f"Checking the coding{self._which_subjects(job)}")
        evidences = evidence_under_corrections(
            study.observed, study.baseline, study.settings, np.array(job.subjects)
        )
        return CheckedBatch(self._hashes_of(job.subjects), evidences)

    def _model_index(self, job: Job) -> int:
        return list(self._model_keys.values()).index(job.key)

    def _which_subjects(self, job: Job) -> str:
        """The end of a line of progress. It is empty if the batch is the whole study."""
        names = self.study.observed.subjects
        if len(job.subjects) == len(names):
            return ""
        return f", {len(job.subjects):,} of {len(names):,} subjects, from {names[job.subjects[0]]}"

    # The results

    def population_fit(self, spec: ModelSpec, trial_set: TrialSet) -> PopulationFit | None:
        """A model's population, or None if the study has no such job or has not done it yet."""
        return self._cache.get(self._model_keys[spec.name], trial_set.value, PopulationFit)

    def subject_fits(self, spec: ModelSpec) -> SubjectFits:
        """A model's fits to all the study's subjects, in their order."""
        pieces = []
        for batch, names in self._current_batches(self._model_keys[spec.name], FittedBatch):
            pieces.append(batch.subject_fits.take(names))
        return SubjectFits.concatenate(pieces).take(self.study.observed.subjects)

    def coding_evidences(self) -> pd.DataFrame:
        """The coding check's row for each of the study's subjects, in their order."""
        assert self._coding_key is not None
        pieces = []
        for batch, names in self._current_batches(self._coding_key, CheckedBatch):
            pieces.append(rows_of_subjects(batch.evidences, names))
        return rows_of_subjects(pd.concat(pieces), self.study.observed.subjects)

    def _current_batches(self, key: str, batch_type: type[Batch]) -> Iterator[tuple[Batch, list[str]]]:
        """Cached batches, each with the names of the subjects to take from it.

        A batch of an earlier run may also hold subjects who have since been changed or removed.
        """
        still_needed = dict(zip(self._subject_hashes, self.study.observed.subjects, strict=True))
        for batch in self._cached_batches(key, batch_type):
            current_hashes = [own for own in batch.subject_hashes if own in still_needed]
            if current_hashes:
                yield batch, [still_needed.pop(own) for own in current_hashes]

    def _cached_batches(self, key: str, batch_type: type[Batch]) -> Iterator[Batch]:
        for name in self._cache.names(key):
            if name in list(TrialSet):  # This entry is a population, which shares the model's key.
                continue
            batch = self._cache.get(key, name, batch_type)
            if batch is not None:
                yield batch

    def save_cache(self, root: Path) -> None:
        """Leave this study's cached results, and no others, in a results folder."""
        self._cache.save_only(self.cache_keys(), root)
