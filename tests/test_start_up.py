"""A command reads its files before it loads its models, and imports only what it uses."""

import sys

import pytest
from helpers import command

from ghbf.errors import InputError
from ghbf.models.add_ons import ADD_ONS
from ghbf.models.catalogue import built_in
from ghbf.study.prepare.early_reading import ReaderNeeds, known_needs
from ghbf.study.prepare.named_models import find_models


def needs_of_loaded_models(learners, responses):
    named = find_models(learners, responses)
    return ReaderNeeds(named.chooses_arm, named.declared_columns)


@pytest.mark.parametrize("learner", sorted(set(built_in("learner")) - {"two_step"}))
def test_what_is_known_of_a_learner_is_what_it_declares(learner):
    assert known_needs([learner], []) == needs_of_loaded_models([learner], [])


@pytest.mark.parametrize("response", sorted(set(built_in("response")) - {"two_step"}))
def test_what_is_known_of_a_response_is_what_it_declares_with_any_add_on(response):
    assert known_needs(["rw"], [response]) == needs_of_loaded_models(["rw"], [response])
    for add_on in ADD_ONS:
        extended = [f"{response}+{add_on}"]
        try:
            declared = needs_of_loaded_models(["rw"], extended)
        except InputError:
            continue  # This response does not take that add-on.
        assert known_needs(["rw"], extended) == declared


@pytest.mark.parametrize(
    ("learners", "responses"),
    [(["two_step"], []), (["rw", "rw.py"], []), (["rw"], ["bet+mine.py"]), (["rw"], ["bet", "choose_arm"])],
)
def test_nothing_is_assumed_of_other_models(learners, responses):
    assert known_needs(learners, responses) is None


def imported_by(code, *modules):
    """Those of these modules that a new Python has imported once it has run the code."""
    script = f"import sys\n{code}\nprint('imported:', *[name for name in {modules} if name in sys.modules])"
    return command("-c", script, program=[sys.executable]).rpartition("imported:")[2].split()


def test_an_unknown_code_is_refused_before_jax_is_imported(tmp_path):
    file = tmp_path / "trials.csv"
    file.write_text("choice,outcome_1\n1,1\nleft,0\n")
    code = f"""
from ghbf.cli.main import main
sys.argv = ["ghbf", "fit", {str(file)!r}, "--model", "rw", "--out", {str(tmp_path / "out")!r}]
try:
    main()
except SystemExit as refusal:
    assert "'left'" in str(refusal), refusal
"""
    assert imported_by(code, "pandas", "jax") == ["pandas"]


def test_fitting_imports_nothing_that_draws_and_drawing_imports_no_jax():
    assert imported_by("import ghbf.study.api", "jax", "matplotlib", "scipy.stats", "numpyro") == ["jax"]
    get_ready = "from ghbf.study.output.drawing_workers import _get_ready; _get_ready()"
    assert imported_by(get_ready, "jax", "matplotlib", "scipy", "IPython") == ["matplotlib"]
