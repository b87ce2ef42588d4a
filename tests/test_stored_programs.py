"""A traced program is reused by the next command, and never in place of a different one."""

import os
import re
import sys
from functools import partial

import jax
import numpy as np
import pytest
from helpers import EXAMPLE, ROOT, STABLE, command, model_of, table_bytes

from benchmarks.people import write_people
from ghbf.base import running_code
from ghbf.cli import main
from ghbf.inference.priors import build_prior
from ghbf.models.catalogue import built_in, find_learner
from ghbf.numerics import stored_programs
from ghbf.numerics.batches import compiled
from ghbf.numerics.compilation_cache import remove_damaged_entries
from ghbf.numerics.stored_programs import stored
from ghbf.task.options import Options

ONES = np.ones(2)
TRACED = []


def times(factor, x):
    TRACED.append(factor)
    return jax.tree.map(lambda array: factor * array, x)


def in_new_program(factor, x=ONES):
    """JAX has not seen this function before, as in a new process."""
    return compiled(stored(partial(times, factor)))(x)


@pytest.fixture
def source(tmp_path, monkeypatch):
    """The one file of a pretended package, which a command has just started to run."""
    file = tmp_path / "module.py"
    file.write_text("rate = 1")
    monkeypatch.setattr(running_code, "PACKAGE", tmp_path)
    monkeypatch.setattr(running_code, "_has_run_users_code", False)
    with running_code.trusting_the_files():
        yield file


@pytest.fixture
def cache(tmp_path, source):
    folder = tmp_path / "cache"
    folder.mkdir()
    before = jax.config.values["jax_compilation_cache_dir"]
    compiled(lambda x: x)(ONES)  # JAX keeps its own entries where they were at its first compilation.
    jax.config.update("jax_compilation_cache_dir", str(folder))
    TRACED.clear()
    yield folder
    jax.config.update("jax_compilation_cache_dir", before)


def test_a_program_is_traced_once_for_each_value_that_it_encloses(cache):
    results = [in_new_program(factor).tolist() for factor in (2, 3, 2, 3)]
    assert results == [[2, 2], [3, 3], [2, 2], [3, 3]]
    assert TRACED == [2, 3]


def test_nested_functions_differ_by_their_code_and_by_all_that_they_enclose():
    def scaling(factor):
        return lambda x: factor * x

    functions = [lambda x: x + 1, lambda x: x + 2, lambda x, y=1: x + y, lambda x, y=2: x + y]
    functions += [scaling(2), scaling(2.0), scaling(np.zeros(5000)), scaling(np.eye(1, 5000, 2500)[0])]
    functions += [jax.checkpoint(scaling(2)), jax.checkpoint(scaling(3))]
    keys = [stored_programs._key(function, (), "") for function in functions]
    assert len(set(keys)) == len(keys)
    assert stored_programs._key(scaling(2), (), "") == keys[4]


def test_arguments_of_another_shape_type_or_name_get_their_own_program(cache):
    for x in (ONES, np.ones(3), np.ones(2, int), {"a": ONES}, {"b": ONES}):
        np.testing.assert_equal(jax.device_get(in_new_program(2, x)), jax.tree.map(lambda one: 2 * one, x))
    assert len(TRACED) == 5


def test_an_edit_an_upgrade_or_a_setting_of_jax_makes_a_new_trace(cache, source, monkeypatch):
    in_new_program(2)
    source.write_text("rate = 2")
    with running_code.trusting_the_files():
        in_new_program(2)
        monkeypatch.setattr(stored_programs, "_VERSIONS", ["newer"])
        in_new_program(2)
        monkeypatch.setenv("JAX_THREEFRY_PARTITIONABLE", "0")
        in_new_program(2)
    assert len(TRACED) == len(list(cache.glob("traced-*-cache"))) == 4


@pytest.mark.parametrize("doubt", ["an edit during the run", "a user's model", "a script"])
def test_nothing_is_stored_or_loaded_if_the_running_code_is_in_doubt(doubt, cache, source, monkeypatch):
    in_new_program(2)
    if doubt == "an edit during the run":
        source.write_text("rate = 20")
    elif doubt == "a user's model":
        (cache / "mine.py").write_text(EXAMPLE)
        monkeypatch.setattr(running_code, "_fingerprint_at_start", running_code._fingerprint_of_files())
        assert running_code.fingerprint() is not None
        find_learner(cache / "mine.py")
    else:
        monkeypatch.setattr(running_code, "_fingerprint_at_start", None)

    assert [in_new_program(factor)[0] for factor in (2, 3)] == [2, 3]
    assert TRACED == [2, 2, 3]
    assert len(list(cache.glob("traced-*-cache"))) == 1


def test_a_damaged_program_is_replaced(cache):
    in_new_program(2)
    remove_damaged_entries(cache)
    (entry,) = cache.glob("traced-*-cache")
    entry.write_bytes(entry.read_bytes()[:-1])
    assert [in_new_program(2)[0], in_new_program(2)[0]] == [2, 2]
    assert TRACED == [2, 2]


def test_a_cache_that_cannot_be_written_stops_nothing(cache):
    cache.rmdir()
    assert in_new_program(2).tolist() == [2, 2]


def test_nothing_is_exported_for_a_cache_that_is_off(cache, monkeypatch):
    monkeypatch.setattr(stored_programs, "_export", lambda *_: pytest.fail("It could not be kept."))
    jax.config.update("jax_compilation_cache_dir", None)
    assert in_new_program(2).tolist() == [2, 2]


def test_jax_can_still_be_told_not_to_compile(cache):
    with jax.disable_jit():
        assert in_new_program(2).tolist() == [2, 2]
    assert not list(cache.iterdir())


@pytest.mark.parametrize(("entry", "is_trusted"), [(main.start, True), (main.main, False)])
def test_only_the_shells_entry_point_trusts_the_files(entry, is_trusted, monkeypatch):
    """A script that calls `main` may have changed any constant before."""
    fingerprints = []
    monkeypatch.setattr(running_code, "_has_run_users_code", False)
    monkeypatch.setattr(main, "app", lambda prog_name: fingerprints.append(running_code.fingerprint()))
    entry()
    assert [fingerprint is not None for fingerprint in fingerprints] == [is_trusted]


def test_no_built_in_model_needs_a_package_whose_version_the_key_lacks():
    folders = [ROOT / "src" / "ghbf" / name for name in ("models", "numerics")]
    files = [file for folder in folders for file in folder.rglob("*.py")]
    assert files
    assert not [file for file in files if re.search(r"\n *(from|import) numpyro", file.read_text("utf-8"))]


def keys_of_built_in_models():
    options = Options(2, chooses_arm=True)
    models = [model_of(learner, options, None, STABLE) for learner in built_in("learner")]
    for response in [*built_in("response"), "choose_arm+lapse+bias+perseveration+uncertainty", "report+stay"]:
        models.append(model_of("vkf", options, response, STABLE))
    return [
        stored_programs._key((model, build_prior(model.parameters, {}).layout), (), "") for model in models
    ]


def test_each_built_in_model_has_a_key_of_its_own_which_is_the_same_in_every_process():
    code = "from test_stored_programs import keys_of_built_in_models as keys; print(*keys())"

    def keys_under(hash_seed):
        variables = os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": f"{ROOT}:{ROOT / 'tests'}"}
        return command("-c", code, program=[sys.executable], env=variables).split()

    keys = keys_under("1")
    assert len(set(keys)) == len(keys) > 20
    assert keys_under("2") == keys


def test_a_second_command_traces_no_model_and_writes_the_same_tables(tmp_path):
    write_people(tmp_path / "trials.csv", 2, 30)
    fit = ["fit", "trials.csv", "--model", "rw", "--figures", "none", "--cores", "1"]
    variables = os.environ | {"JAX_LOG_COMPILES": "1"}  # As a setting of JAX, it also makes the keys new.
    first, second = (command(*fit, "--out", out, cwd=tmp_path, env=variables) for out in ("first", "second"))

    tracing_a_model = "on_arrays"
    assert tracing_a_model in first
    assert tracing_a_model not in second
    assert table_bytes(tmp_path / "first") == table_bytes(tmp_path / "second") != {}
