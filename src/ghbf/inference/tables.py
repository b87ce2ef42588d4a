"""Fits and beliefs as tables, with the same columns for the workflow and for people's trials."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ghbf.inference.fits import Fits
from ghbf.models.loop import Trace
from ghbf.models.model import Model
from ghbf.task.tables import spread_out

SMALLEST_ERROR = 1e-9
"""Below it, a change of belief over the error is mostly rounding."""


def fits_table(model: Model, fits: Fits, unit: str, names: NDArray) -> pd.DataFrame:
    """A row a fit. `unit` is 'dataset' or 'subject'."""
    numbers = ("log_likelihood", "log_joint", "log_evidence", "evaluations", "largest_gradient")
    return pd.DataFrame(
        {unit: names, "model": model.learner.name, "update": model.learner.rule.name}
        | {"response": model.key["response"], "status": fits.status, "n_free": len(fits.prior.mean)}
        | {name: getattr(fits, name) for name in numbers}
    )


def parameters_table(model: Model, fits: Fits, unit: str, names: NDArray) -> pd.DataFrame:
    """A row for each free parameter of each fit, in natural units, with ξ and its deviation."""
    labels = fits.prior.layout.labels
    estimate, lower, upper = fits.intervals()
    numbers = {"estimate": estimate, "lower": lower, "upper": upper, "xi": fits.mode, "xi_sd": fits.sd}
    return pd.DataFrame(
        {unit: np.repeat(names, len(labels)), **model.key}
        | {"parameter": pd.array(labels * len(names), dtype="str")}
        | {name: array.ravel() for name, array in numbers.items()}
    )


def _until_breakdown(table: pd.DataFrame, trace: Trace) -> pd.DataFrame:
    table.loc[~np.logical_and.accumulate(trace.healthy, axis=-1).ravel()] = np.nan
    return table


def belief_columns(model: Model, trace: Trace, outcomes: NDArray) -> pd.DataFrame:
    """A row for each trial of a trace with leading axes (N, S, T). Rows are blank from a breakdown on."""
    prediction, complement = trace.prediction
    table = pd.DataFrame(
        spread_out("prediction", prediction)
        | spread_out("prediction_error", outcomes - prediction)
        | spread_out("outcome_variance", prediction * complement)
        | spread_out("posterior", np.asarray(trace.posterior))
        | {name: values.ravel() for name, values in trace.states.items()}
        | spread_out(
            "choice_probability", trace.choice_probabilities, model.options.codes if model.response else ()
        )
    )
    if model.options.outcome == "payoff":
        table = table.drop(columns=table.filter(like="outcome_variance").columns)
    return _until_breakdown(table, trace)


def regressor_columns(model: Model, trace: Trace, outcomes: NDArray) -> pd.DataFrame:
    """For the rows of `belief_columns`: each trial's surprise, prediction error and effective learning rate.

    Unless numbered, the last two are the chosen arm's, or the only arm's, or the category's that came up.
    """
    options, predicted = model.options, np.asarray(trace.prediction.probability)
    errors = outcomes - predicted
    rates = (np.asarray(trace.posterior) - predicted) / np.where(
        np.abs(errors) > SMALLEST_ERROR, errors, np.nan
    )
    if options.outcome == "category":
        focus = outcomes == 1
    else:
        focus = (
            np.asarray(trace.trial.chosen) == 1
            if options.chooses_arm
            else np.full(errors.shape, options.arms == 1)
        )
    known = np.nan if trace.log_probability is None else -np.asarray(trace.log_probability)
    table = pd.DataFrame(
        {"surprise": np.where(np.isnan(outcomes).all(axis=-1), np.nan, known).ravel()}
        | {
            name: np.where(focus.any(axis=-1), np.where(focus, values, 0).sum(axis=-1), np.nan).ravel()
            for name, values in (("prediction_error", errors), ("effective_learning_rate", rates))
        }
        | spread_out("effective_learning_rate", rates)
    )
    return _until_breakdown(table, trace)


def breakdown_trials(healthy: NDArray, trial: NDArray) -> pd.api.extensions.ExtensionArray:
    """For each dataset, the lowest `trial` on which `healthy` (N, S, T) is False; missing if none."""
    first = np.where(healthy, np.inf, trial).min(axis=(1, 2))
    return pd.array(np.where(np.isinf(first), np.nan, first), dtype="Int64")
