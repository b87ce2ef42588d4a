"""The binary HGF's log likelihood of outcomes, and its gradient by ω₂ and ω₃, compared with pyhgf's.

pyhgf needs another version of JAX, so it runs in an environment of its own, through `pyhgf_side`.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from benchmarks.datasets import PAPER, paper_trials
from benchmarks.timing import Timing, report, require_agreement, time_warm
from ghbf.inference.padded_trials import TrialBatches
from ghbf.inference.priors import build_prior
from ghbf.inference.programs import gradient_program
from ghbf.models.catalogue import find_learner
from ghbf.models.model import Model
from ghbf.task.options import Options

PYHGF = "pyhgf==0.2.12"
ENVIRONMENT = Path(__file__).parent / ".pyhgf"
DATASETS = 100
OMEGAS = [-3.0, -6.0]
REPEATS = 300


def _time_pyhgf(omegas: NDArray, outcomes: NDArray) -> dict[int, Timing]:
    """pyhgf's timings, by the number of datasets."""
    python = ENVIRONMENT / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", PYHGF], check=True)
    without_our_flags = {name: value for name, value in os.environ.items() if name != "XLA_FLAGS"}
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "given.npz")
        np.savez(file, omegas=omegas, outcomes=outcomes, repeats=REPEATS)
        printed = subprocess.check_output(
            [python, "-m", "benchmarks.pyhgf_side", file], env=without_our_flags
        )
    return {int(count): Timing(**fields) for count, fields in json.loads(printed).items()}


def against_pyhgf() -> None:
    trials = paper_trials(DATASETS, probabilities=PAPER["probabilities"][:1])
    omegas = np.tile(OMEGAS, (DATASETS, 1))
    their_timings = _time_pyhgf(omegas, trials.outcomes[:, 0, :, 0])

    model = Model(find_learner("hgf"), None, Options(1), fits_outcomes=True)
    layout = build_prior(model.parameters, {"meta_volatility": {"variance": 1}}).layout

    value_and_gradient = gradient_program(model, layout)

    def evaluate(*arguments: Any) -> Any:
        return jax.block_until_ready(value_and_gradient(*arguments))

    for count, theirs in their_timings.items():
        arguments = jax.device_put((omegas[:count], TrialBatches(trials).take(np.arange(count))))
        ours = time_warm(partial(evaluate, *arguments), REPEATS)
        ratio = theirs.warm / ours.warm
        measured = f"{_in_words(ours)}; {PYHGF}: {_in_words(theirs)}; {ratio:.1f} times"
        report(f"HGF value and gradient for {count}", measured, "3 times", ratio >= 3)
        difference = np.abs(np.column_stack(ours.answer) - theirs.answer).max()
        require_agreement("value and gradient", difference, 1e-8)


def _in_words(timing: Timing) -> str:
    return f"{1e3 * timing.warm:.3f} ms, {timing.compilation:.1f} s to compile"
