"""A hierarchical fit of Rescorla–Wagner and the HGF, as a lab would write it with NumPy and SciPy.

    python lab_script.py TRIALS.csv EVIDENCES.csv [main]

It shares no code with ghbf, and has the same models, priors and tolerance of EM. Each learner is a loop over
plain Python floats, which are quicker there than NumPy's. SciPy's BFGS takes finite differences. Each subject
is fitted from 8 starts, then in every round of EM, and from 8 starts again under the population.

Those are the main fits, and with `main` it stops there. Otherwise it makes the other fits of `ghbf fit` too:
those with the population's deviations halved and doubled, and all the main ones again on the earlier trials.
It never does ghbf's importance sampling, checks of the coding, predictive checks or report.
"""

import math
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit

STARTS = 8
HELD_OUT = 0.25
MOST_ROUNDS = 500
TOLERANCE = 5e-4
HESSIAN_STEP = 1e-3
BREAKDOWN_LOSS = 1e10


def rescorla_wagner(logit_rate: float, outcomes: list[int]) -> list[float]:
    rate = float(expit(logit_rate))
    prediction = 0.5
    predictions = []
    for outcome in outcomes:
        predictions.append(prediction)
        prediction += rate * (outcome - prediction)
    return predictions


def hgf(omega: float, outcomes: list[int]) -> list[float]:
    """The three-level binary HGF, with κ = 1 and ω₃ = −6. It raises ArithmeticError if it breaks down."""
    mu2, s2, mu3, s3 = 0.0, 1.0, 1.0, 1.0
    theta = math.exp(-6)
    predictions = []
    for outcome in outcomes:
        prediction = 1 / (1 + math.exp(-mu2))
        predictions.append(prediction)
        drift = math.exp(mu3 + omega)
        predicted_s2 = s2 + drift
        s2 = 1 / (1 / predicted_s2 + prediction * (1 - prediction))
        change = s2 * (outcome - prediction)
        mu2 += change

        weight = drift / predicted_s2
        volatility_error = (s2 + change * change) / predicted_s2 - 1
        s3 = 1 / (1 / (s3 + theta) + weight * (weight + (2 * weight - 1) * volatility_error) / 2)
        if not s3 > 0:
            raise ArithmeticError
        mu3 += s3 * weight * volatility_error / 2
    return predictions


class Model(NamedTuple):
    """A learner, with the prior of its one parameter and of the log inverse temperature."""

    predict: Callable[[float, list[int]], list[float]]
    mean: NDArray
    variance: NDArray


class Fit(NamedTuple):
    mode: NDArray
    variance: NDArray
    log_evidence: float
    """NaN if the fit failed."""


MODELS = {
    "rw": Model(rescorla_wagner, mean=np.array([-1.0, 1.5]), variance=np.array([2.25, 1.0])),
    "hgf": Model(hgf, mean=np.array([-3.0, 1.5]), variance=np.array([4.0, 1.0])),
}


def fit_subject(model: Model, trials: pd.DataFrame, starts: NDArray) -> Fit:
    outcomes = trials["outcome_1"].tolist()
    reward_0 = trials["reward_0"].to_numpy()
    reward_1 = trials["reward_1"].to_numpy()
    sign = 2 * trials["choice"].to_numpy() - 1

    def loss(xi: NDArray) -> float:
        try:
            prediction = np.array(model.predict(float(xi[0]), outcomes))
            log_odds = math.exp(xi[1]) * (reward_1 * prediction - reward_0 * (1 - prediction))
        except ArithmeticError:
            return BREAKDOWN_LOSS
        return ((xi - model.mean) ** 2 / model.variance).sum() / 2 - log_expit(sign * log_odds).sum()

    best = min((minimize(loss, start, method="BFGS") for start in starts), key=lambda result: result.fun)
    hessian = _hessian(loss, best.x)
    if best.fun == BREAKDOWN_LOSS or not (np.linalg.eigvalsh(hessian) > 0).all() or hessian.max() > 1e8:
        return Fit(model.mean, model.variance, math.nan)
    log_evidence = -best.fun - np.log(np.linalg.det(hessian) * model.variance.prod()) / 2
    return Fit(best.x, np.diag(np.linalg.inv(hessian)), log_evidence)


def _hessian(loss: Callable[[NDArray], float], point: NDArray) -> NDArray:
    steps = HESSIAN_STEP * np.eye(len(point))

    def mixed_difference(a: NDArray, b: NDArray) -> float:
        return loss(point + a + b) - loss(point + a - b) - loss(point - a + b) + loss(point - a - b)

    return np.array([[mixed_difference(a, b) for b in steps] for a in steps]) / (4 * HESSIAN_STEP**2)


def fit_from_many_starts(model: Model, subjects: list[pd.DataFrame]) -> list[Fit]:
    draws = np.random.default_rng(1).normal(model.mean, np.sqrt(model.variance), (STARTS - 1, 2))
    return [fit_subject(model, trials, np.vstack([model.mean, draws])) for trials in subjects]


def with_population_as_prior(model: Model, subjects: list[pd.DataFrame]) -> Model:
    """Estimate the population by Laplace-EM (Huys et al. 2011)."""
    first_sd = np.sqrt(model.variance)
    fits = fit_from_many_starts(model, subjects)
    for _ in range(MOST_ROUNDS):
        usable = [fit for fit in fits if not math.isnan(fit.log_evidence)]
        modes = np.array([fit.mode for fit in usable])
        mean = modes.mean(axis=0)
        variance = modes.var(axis=0) + np.mean([fit.variance for fit in usable], axis=0)
        changes = np.abs([mean - model.mean, np.sqrt(variance) - np.sqrt(model.variance)])
        model = model._replace(mean=mean, variance=variance)
        if (changes < TOLERANCE * first_sd).all():
            break
        fits = [
            fit_subject(model, trials, fit.mode[None]) for trials, fit in zip(subjects, fits, strict=True)
        ]
    return model


def main(trials_file: str, evidences_file: str, which_fits: str = "all") -> None:
    by_name = dict(list(pd.read_csv(trials_file).groupby("subject")))
    subjects = list(by_name.values())
    earlier = [trials.head(math.ceil((1 - HELD_OUT) * len(trials))) for trials in subjects]
    rows = []
    for name, model in MODELS.items():
        in_population = with_population_as_prior(model, subjects)
        fits = fit_from_many_starts(in_population, subjects)
        rows += [(subject, name, fit.log_evidence) for subject, fit in zip(by_name, fits, strict=True)]
        if which_fits == "all":
            for scale in (0.5, 2):
                fit_from_many_starts(
                    in_population._replace(variance=scale**2 * in_population.variance), subjects
                )
            fit_from_many_starts(with_population_as_prior(model, earlier), earlier)
    pd.DataFrame(rows, columns=["subject", "model", "log_evidence"]).to_csv(evidences_file, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
