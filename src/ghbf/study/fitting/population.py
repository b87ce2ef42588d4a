"""The hierarchical stage: estimating one model's population from all subjects, by Laplace-EM or by MCMC.

The population is the group's distribution of ξ, the parameters on their unbounded scales. It then serves as
the prior of each subject's own fit. Laplace-EM is expectation–maximisation in which each subject's posterior
is taken to be Gaussian.

A `spec` is a model with its prior. Shapes count N subjects, k free parameters and c covariates.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ghbf.base.work_done import part_of_the_work
from ghbf.inference.fits import Fits
from ghbf.inference.fitting import fit, seeded_starts
from ghbf.inference.laplace_check import checked_regression
from ghbf.inference.likelihood import Likelihood
from ghbf.inference.mcmc import MOST_DEPTH, Draws, sample_population, warm_up_for
from ghbf.inference.meta_regression import LEVEL, Errors, Estimates, Regression
from ghbf.inference.model_spec import ModelSpec
from ghbf.inference.population import estimate_population
from ghbf.inference.priors import Overrides, Prior, build_prior
from ghbf.jobs.progress import Progress, Stage
from ghbf.jobs.workers import map_on_threads
from ghbf.study.fitting.correlations import correlations_table, reliability_table
from ghbf.study.fitting.population_table import INTERVAL_QUANTILES, laplace_table, mcmc_table
from ghbf.study.prepare.study import Study

EM_ROUNDS_BEFORE_MCMC = 5
"""The sampler needs only a rough estimate of the population, for its change of variables."""
MCMC_STREAM = 2
LAPLACE_CHECK_STREAM = 7
"""These are joined to the seed, so that each stage has random numbers of its own."""
SAME_MODE = 0.05
"""Two searches whose ξ differ by less than this have found the same mode."""


class TrialSet(StrEnum):
    """The trials that a population is fitted to."""

    ALL = "all"
    EARLIER = "earlier"
    """All but each subject's last trials, which are held out so that a prediction of them never sees them."""

    def describe(self, spec: ModelSpec) -> str:
        """How messages name a model's fit to these trials."""
        return spec.name if self == TrialSet.ALL else f"{spec.name} on the earlier trials"


@dataclass(frozen=True)
class McmcRun:
    """The draws of all chains, with the diagnostics that the population's table does not hold."""

    draws: Draws
    subject_r_hat: NDArray
    """(N,): each subject's largest R-hat, over their parameters."""
    n_at_max_depth: int
    """How many trajectories were cut short at the sampler's greatest tree depth."""

    def draws_of_xi(self) -> NDArray:
        """(chains × samples, N, k): every subject's ξ, with the chains end to end."""
        chains, samples, *shape_of_draw = self.draws.xi.shape
        return self.draws.xi.reshape(chains * samples, *shape_of_draw)


@dataclass(frozen=True)
class PopulationFit:
    """One model's estimated population."""

    prior: Overrides
    """The distribution of a subject whose covariates are all 0, as a priors file would give it."""
    weights: NDArray
    """(1 + c, k): the mean of that distribution, and then how much each covariate shifts it."""
    deviations: NDArray
    """(k,): the standard deviations that the table reports. After Laplace-EM they exceed the prior's."""
    gaussian: NDArray
    """(k,): False for a parameter whose prior is discrete."""
    table: pd.DataFrame
    """The model's rows of population.csv."""
    em_converged: bool = True
    weights_from_other_starts: NDArray | None = None
    """Laplace-EM's second answer, if some subjects have a second mode for it to start from."""
    regression: Regression | None = None
    """After Laplace-EM, the source of the intervals. It covers the `gaussian` parameters."""
    mcmc: McmcRun | None = None
    correlations: pd.DataFrame | None = None
    reliability: pd.DataFrame | None = None
    """These two are the model's rows of the tables of those names, if the study asks for them."""

    @property
    def slopes(self) -> NDArray:
        """(c, k)."""
        return self.weights[1:]

    def combine(self, contrasts: NDArray) -> Estimates:
        """m linear combinations of the means and slopes, whose coefficients are `contrasts` (m, 1 + c, k).

        One that involves a parameter with a discrete prior has no error or interval.
        """
        estimate = np.tensordot(contrasts, self.weights, axes=2)
        if self.mcmc:
            draws = np.tensordot(self.mcmc.draws.weights, contrasts, axes=([2, 3], [1, 2]))
            lower, upper = np.quantile(draws, INTERVAL_QUANTILES, axis=(0, 1))
            return Estimates(estimate, draws.std(axis=(0, 1), ddof=1), lower, upper)
        errors = self.errors(contrasts)
        half_width = errors.half_width(LEVEL)
        return Estimates(estimate, errors.sd, estimate - half_width, estimate + half_width)

    def errors(self, contrasts: NDArray) -> Errors:
        """After Laplace-EM, how those combinations' estimates are distributed about the truth."""
        assert self.regression is not None
        errors = self.regression.errors(contrasts[..., self.gaussian])
        involves_discrete = contrasts[..., ~self.gaussian].any(axis=(1, 2))
        return Errors(*np.where(involves_discrete, np.nan, errors))


def prior_for_subjects(spec: ModelSpec, population: PopulationFit | None) -> Prior:
    """The prior under which subjects are fitted: the population, or without one, the model's own."""
    if population is None:
        return spec.prior
    prior = build_prior(spec.model.parameters, population.prior)
    return replace(prior, layout=spec.prior.layout)


def fit_population(study: Study, spec: ModelSpec, trial_set: TrialSet, progress: Progress) -> PopulationFit:
    """Estimate the population of one of a study's models, by the study's method."""
    settings = study.settings
    trials = study.observed.trials
    if trial_set == TrialSet.EARLIER:
        trials = trials.only(study.observed.earlier(settings.held_out))

    likelihood = Likelihood(spec.model, spec.prior.layout, trials)
    has_free_parameters = len(spec.prior.mean) > 0
    if settings.method == "mcmc" and has_free_parameters:
        population = _fit_by_mcmc(study, spec, likelihood, progress)
    else:
        population = _fit_by_laplace_em(study, spec, likelihood, trial_set)

    if settings.correlated and trial_set == TrialSet.ALL:
        progress.say(f"Finding the intervals of the correlations of {spec.name}")
        sessions = study.observed.sessions
        reliability = reliability_table(spec, sessions, population) if sessions else None
        correlations = correlations_table(spec, sessions, population)
        population = replace(population, correlations=correlations, reliability=reliability)
    return population


def _fit_from_every_start(study: Study, spec: ModelSpec, likelihood: Likelihood) -> Fits:
    return fit(likelihood, spec.prior, seeded_starts(spec.prior, study.settings.starts, study.settings.seed))


def _fit_by_laplace_em(
    study: Study, spec: ModelSpec, likelihood: Likelihood, trial_set: TrialSet
) -> PopulationFit:
    """EM follows the mode at which each subject starts, so it is repeated from other modes as a check."""
    covariates = study.coded_covariates.to_numpy(float)
    with part_of_the_work(0.25):
        best_fits = _fit_from_every_start(study, spec, likelihood)
    with part_of_the_work(0.05):
        fits_from_prior_mean = fit(likelihood, spec.prior)
    if study.observed.effects.terms or study.covariates:
        # The effects of formulas and covariates start at 0, which suits the modes near the prior's mean.
        main_start = fits_from_prior_mean
        other_start = best_fits
    else:
        main_start = best_fits
        other_start = fits_from_prior_mean
    run_em = partial(
        estimate_population, likelihood, covariates=covariates, correlated=study.settings.correlated
    )
    with part_of_the_work(0.5):
        population = run_em(main_start)
    random = np.random.default_rng([study.settings.seed, LAPLACE_CHECK_STREAM])
    regression = checked_regression(likelihood, population, covariates, random)

    weights_from_other_starts = None
    same_modes = np.allclose(main_start.mode, other_start.mode, atol=SAME_MODE)
    if trial_set == TrialSet.ALL and not same_modes:
        with part_of_the_work(0.15):
            weights_from_other_starts = run_em(other_start).weights

    deviations = population.prior.sd
    if regression.determined:
        deviations[population.prior.gaussian] = np.sqrt(np.diag(regression.covariance))

    return PopulationFit(
        prior=population.prior.as_overrides(),
        weights=population.weights,
        deviations=deviations,
        gaussian=population.prior.gaussian,
        table=laplace_table(spec, population, regression, study.coded_covariates),
        em_converged=population.settled,
        weights_from_other_starts=weights_from_other_starts,
        regression=regression,
    )


def _fit_by_mcmc(study: Study, spec: ModelSpec, likelihood: Likelihood, progress: Progress) -> PopulationFit:
    from arviz_stats.base import array_stats

    draws = _sample(study, spec, likelihood, progress)
    # `weights` (chains, samples, 1 + c, k) are the means and then the slopes. `sd` is (chains, samples, k).
    population_draws = np.concatenate([draws.weights, draws.sd[:, :, None]], axis=2)
    estimates = population_draws.mean(axis=(0, 1))  # (2 + c, k): the means, the slopes, the deviations.
    prior = replace(spec.prior, mean=estimates[0], variance=(draws.sd**2).mean(axis=(0, 1)))
    if draws.correlation is not None:
        prior = prior.with_covariance(draws.covariance.mean(axis=(0, 1)))

    r_hat_of_xi = array_stats.rhat(draws.xi, chain_axis=0, draw_axis=1)
    steps_at_max_depth = 2**MOST_DEPTH - 1
    n_at_max_depth = int((draws.n_steps >= steps_at_max_depth).sum())
    return PopulationFit(
        prior=prior.as_overrides(),
        weights=estimates[:-1],
        deviations=estimates[-1],
        gaussian=spec.prior.gaussian,
        table=mcmc_table(spec, population_draws, study.coded_covariates),
        mcmc=McmcRun(draws, r_hat_of_xi.max(axis=1), n_at_max_depth),
    )


def _sample(study: Study, spec: ModelSpec, likelihood: Likelihood, progress: Progress) -> Draws:
    settings = study.settings
    covariates = study.coded_covariates.to_numpy(float)
    with progress.stage(f"First fits of {spec.name}", len(likelihood)):
        with part_of_the_work(0.7):
            best_fits = _fit_from_every_start(study, spec, likelihood)
        with part_of_the_work(0.3):
            rough_population = estimate_population(
                likelihood, best_fits, covariates, EM_ROUNDS_BEFORE_MCMC, settings.correlated
            )
    streams = np.random.default_rng([settings.seed, MCMC_STREAM]).spawn(settings.chains)

    iterations_per_chain = warm_up_for(settings.samples) + settings.samples
    stage = Stage(f"Sampling {spec.name}", total=settings.chains * iterations_per_chain)
    progress.say(f"{stage.name}: {settings.chains} chains of {iterations_per_chain:,} iterations")
    with progress.track(stage) as tracker:
        return sample_population(
            likelihood,
            spec.prior,
            rough_population,
            covariates,
            settings.samples,
            streams,
            map_chains=partial(map_on_threads, threads=settings.threads),
            advance=partial(tracker.advance, stage.name),
            correlated=settings.correlated,
        )
