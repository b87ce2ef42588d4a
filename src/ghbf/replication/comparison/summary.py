"""One row of headline numbers for an analysis."""

from typing import Any

from ghbf.replication.analysis_tables import AnalysisTables
from ghbf.replication.comparison.bayes_factors import DECISIVE
from ghbf.results.tables import ok_rows

REFERENCE_SCORES = ("no_learning_score", "informed_score", "ideal_score")


def summarise(analysis: AnalysisTables) -> dict[str, Any]:
    """Means, deviations (41) and counts over the datasets on which both fits are `ok`."""
    one, two = analysis.rivals
    compared, regret = ok_rows(analysis.comparison), analysis.paired("fits", "regret")
    likelihood = analysis.paired("fits", "log_likelihood")
    held_out = analysis.paired("measures", "held_out_log_likelihood")
    gain = held_out[one] - held_out[two]
    return {
        "analysis": analysis.name,
        "extends": analysis.settings["extends"],
        "model_1": one,
        "model_2": two,
        "n_datasets": len(analysis.comparison),
        "n_failed": len(analysis.comparison) - len(compared),
        "mean_regret_1": regret[one].mean(),
        "sd_regret_1": regret[one].std(),
        "mean_regret_2": regret[two].mean(),
        "sd_regret_2": regret[two].std(),
        "mean_ln_bf": compared["ln_bf"].mean(),
        "sd_ln_bf": compared["ln_bf"].std(),
        "mean_ln_bf_bic": compared["ln_bf_bic"].mean(),
        "n_bf_over_100": (compared["ln_bf"] > DECISIVE).sum(),
        "n_bf_bic_over_100": (compared["ln_bf_bic"] > DECISIVE).sum(),
        "n_bf_bic_under_001": (compared["ln_bf_bic"] < -DECISIVE).sum(),
        "mean_log_likelihood_1": likelihood[one].mean(),
        "mean_log_likelihood_2": likelihood[two].mean(),
        "mean_log_likelihood_coin": analysis.paired("measures", "coin_log_likelihood")[one].mean(),
        "mean_log_likelihood_informed": analysis.paired("measures", "informed_log_likelihood")[one].mean(),
        "mean_held_out_gain": gain.mean(),
        "se_held_out_gain": gain.sem(),
        "n_trials": analysis.task.trials,
        "mean_regret_per_trial_1": regret[one].mean() / analysis.task.trials,
        "mean_regret_per_trial_2": regret[two].mean() / analysis.task.trials,
        "mean_score_1": analysis.paired("fits", "score")[one].mean(),
        "mean_score_2": analysis.paired("fits", "score")[two].mean(),
        **{f"mean_{name}": analysis.paired("fits", name)[one].mean() for name in REFERENCE_SCORES},
    }
