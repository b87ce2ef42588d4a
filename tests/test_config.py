"""What a config may say, and what a change to it makes stale."""

import pytest
from helpers import ROOT

from ghbf.base.settings import read_settings
from ghbf.errors import InputError
from ghbf.replication.config import load_config
from ghbf.replication.session import Session


def corrected(**settings):
    return {"analyses": {"corrected": settings}}


def rw_prior(**prior):
    return corrected(models={"rw": {"priors": {"learning_rate": prior}}})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"n_dataset": 5}, "unknown key 'n_dataset'. Did you mean 'n_datasets'"),
        (
            {"task": {"probabilities": [[0.5, 1.2], [0.5, 0.5]]}},
            r"task.probabilities, entry 1, entry 2: .*1, not 1.2",
        ),
        ({"task": {"probabilities": [[0.5, 0.2], [0.5]]}}, "Give every arm the same number"),
        (rw_prior(variance=-1), r"analyses.corrected.models.rw.priors.learning_rate.variance: .* 0, not -1"),
        (rw_prior(fixed=1.5), "learning_rate: it is fixed at 1.5, but must be between 0 and 1"),
        (rw_prior(mean=[1, 2]), "2 numbers were given for 1 entries"),
        (rw_prior(mean=float("nan")), "learning_rate.mean: .*finite"),
        (corrected(models={"rescorla": {}}), "There is no learner 'rescorla'"),
        (corrected(update="stable", lagged_variance=True), "cannot be combined"),
        (corrected(extends="corrected"), "extending itself"),
        (corrected(held_out=255), "'held_out' must be below"),
        ({"analyses": {"Figures": {}}}, "clashes with the results' own"),
        ({"analyses": {"../up": {}}}, "names a folder"),
        ({"analyses": {"Corrected": {}}}, "used twice"),
        ({"n_datasets": True}, "give a number"),
        ({"n_datasets": 10**7}, "n_datasets: .*1000000"),
        ({"n_datasets": 2, "example_dataset": 3}, "example_dataset must be at most"),
        ({"task": {"probabilities": [[0.5]] * 13}}, "task.probabilities: .*12"),
        ({"task": {"block_length": 10_000}}, "170,000 trials exceed the limit"),
        ({"task": {"pair": [1, 3]}}, "'pair' must name two different arms"),
    ],
)
def test_a_bad_config_is_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        Session.make_plan(changes, None)


@pytest.mark.parametrize(
    ("text", "message"), [("seed: 1\nseed: 2\n", "duplicate key"), ("seed:1\n", "a space after each colon")]
)
def test_bad_yaml_is_refused(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_settings(tmp_path / "config.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "config.yaml").write_bytes("# λ\r\nvariance: 1e-2\r\n".encode(encoding))
    assert read_settings(tmp_path / "config.yaml") == {"variance": 0.01}


def test_a_wrong_archive_is_refused(tmp_path):
    with pytest.raises(InputError, match="not the authors' archive"):
        Session.make_plan({}, tmp_path)
    (tmp_path / "sim2" / "env1").mkdir(parents=True)
    (tmp_path / "sim2" / "env1" / "Umab.mat").write_text("<html>")
    with pytest.raises(InputError, match=r"Umab\.mat is not a MATLAB file"):
        Session.make_plan({}, tmp_path)


def test_a_new_analysis_has_the_corrected_settings():
    analyses = load_config({"analyses": {"mine": {}}}).analyses
    unlike = {"description", "models", "response_priors"}
    assert analyses["mine"].model_dump(exclude=unlike) == analyses["corrected"].model_dump(exclude=unlike)
    for learner in ("ghbf", "rw"):
        mine, theirs = (analyses[name].prior(learner) for name in ("mine", "corrected"))
        assert mine.mean == pytest.approx(theirs.mean) and mine.variance == pytest.approx(theirs.variance)


@pytest.mark.parametrize("file", sorted((ROOT / "config").glob("*.yaml")), ids=lambda file: file.stem)
def test_a_stored_config_loads_as_itself(file):
    config = load_config(read_settings(file))
    assert load_config(config.whole) == config


def changed_rules(changes):
    before, after = (Session.make_plan(c, None).jobs for c in ({}, changes))
    new = [
        job
        for name, job in after.items()
        if name not in before or before[name].fingerprint != job.fingerprint
    ]
    return {job.rule for job in new}


def test_settings_that_need_no_fit_make_none():
    assert changed_rules(corrected(description="Other words.")) == {"config", "report"}
    assert changed_rules({"example_dataset": 2}) == {"config", "trajectories", "figure", "report"}
    assert not {"fit", "datasets"} & changed_rules(corrected(prior_constant=False))
    assert "datasets" in changed_rules({"seed": 1})
