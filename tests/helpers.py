import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import jax
import numpy as np

from ghbf.base.settings import merge, write_settings
from ghbf.inference.likelihood import Likelihood
from ghbf.inference.model import Model
from ghbf.models.learners.base import Update, find_learner
from ghbf.replication.config import load_config
from ghbf.task.agents import ideal_choices
from ghbf.task.options import Options
from ghbf.task.sampling import generate
from ghbf.task.trials import Trials

ROOT = Path(__file__).parents[1]
TASK = load_config({}).top.task
NEWTON, STABLE = Update("newton"), Update("stable")
GHBF = [sys.executable, "-m", "ghbf"]
SMALL = {"n_datasets": 3, "analyses": {"as_published": None}, "robustness": None}


def paper_trials(count, seed=1):
    _, _, outcomes, rewards = generate(TASK, "bernoulli", seed, range(1, count + 1))
    return Trials.regular(outcomes, rewards, ideal_choices(TASK.options, outcomes, rewards))


def paper_problem(learner, trials, overrides=None, update=NEWTON):
    model = Model(learner, TASK.options, update=update if find_learner(learner).updates else Update())
    prior = model.prior(overrides, paper=True)
    return Likelihood(model, prior.layout, trials), prior


def beliefs_of(learner, outcomes, update=STABLE, intervals=None, paper=False, **fixed):
    """A learner's beliefs at its prior mean, but for the parameters given."""
    outcomes = np.asarray(outcomes, dtype=float)
    model = Model(learner, Options(outcomes.shape[1]), response=None)
    prior = model.prior({name: {"fixed": value} for name, value in fixed.items()}, paper)
    intervals = np.ones(len(outcomes)) if intervals is None else np.asarray(intervals, dtype=float)
    run = jax.jit(find_learner(learner).run, static_argnums=3)
    return jax.tree.map(np.asarray, run(prior.layout.values(prior.mean), outcomes, intervals, update))


def command(*arguments, ends=0, program=GHBF, **options):
    """Run ghbf as a user would, and return all that it printed."""
    done = subprocess.run(
        [*program, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )
    assert done.returncode == ends, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def run_arguments(folder, changes=None, target="tables", cores=2):
    """The arguments of a small run into `folder`."""
    config = folder.with_name(f"{folder.name}.yaml")
    write_settings(merge(SMALL, changes or {}), config)
    return ["run", target, "--config", str(config), "--out", str(folder), "--cores", str(cores)]


def modified(folder):
    """When each result was written."""
    files = (file for file in folder.rglob("*") if file.is_file())
    paths = {file.relative_to(folder).as_posix(): file for file in files}
    return {
        p: f.stat().st_mtime_ns for p, f in paths.items() if not p.startswith((".", "logs", "provenance"))
    }


def table_bytes(folder):
    return {p: (folder / p).read_bytes() for p in modified(folder) if p.endswith((".csv", ".parquet"))}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]
