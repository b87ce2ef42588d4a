"""The warnings about fits whose Laplace evidence is in doubt."""

import pandas as pd

from ghbf.study.fitting.fit_warnings import evidence_warnings

DIAGNOSTICS = pd.DataFrame(
    [
        ("agrees", "ok", -60.0, -60.9, 800),
        ("differs", "ok", -60.0, -58.9, 80),
        ("few_draws", "ok", -60.0, -50.0, 19),
        ("failed", "at_boundary", None, -50.0, 19),
    ],
    columns=["subject", "status", "log_evidence", "sampled_log_evidence", "effective_draws"],
).assign(model="hgf", response="bet")


def test_each_warning_names_the_fits_that_it_is_about():
    contradicted, unconfirmed = evidence_warnings(DIAGNOSTICS)
    assert "by more than 1 for 1 fit: differs under hgf/bet." in contradicted
    assert "1 of the ok fits: few_draws under hgf/bet." in unconfirmed


def test_a_confirmed_or_a_failed_fit_gets_neither_warning():
    assert not list(evidence_warnings(DIAGNOSTICS.query("subject in ['agrees', 'failed']")))
