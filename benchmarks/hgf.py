"""The binary HGF's log likelihood of outcomes, and its gradient by ω₂ and ω₃, beside pyhgf's."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import jax
import numpy as np

from benchmarks.fits import PAPER, trials_of
from benchmarks.timing import agree, report, timed
from ghbf.inference.priors import build_prior
from ghbf.models import loop
from ghbf.models.catalogue import find_learner
from ghbf.models.model import Model
from ghbf.task.options import Options

PYHGF = "pyhgf==0.2.12"
ENVIRONMENT = Path(__file__).parent / ".pyhgf"


def _pyhgf(omega: np.ndarray, outcomes: np.ndarray) -> dict[str, list]:
    python = ENVIRONMENT / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", PYHGF], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(file := f"{scratch}/given.npz", omega=omega, outcomes=outcomes)
        without_our_flags = {name: value for name, value in os.environ.items() if name != "XLA_FLAGS"}
        command = [python, "-m", "benchmarks.pyhgf_side", file]
        return json.loads(subprocess.check_output(command, env=without_our_flags))


def against_pyhgf() -> None:
    trials, omega = trials_of(100, probabilities=PAPER["probabilities"][:1]), np.tile([-3.0, -6.0], (100, 1))
    theirs = _pyhgf(omega, trials.outcomes[:, 0, :, 0])
    model = Model(find_learner("hgf"), None, Options(1), fits_outcomes=True)
    layout = build_prior(model.parameters, {"meta_volatility": {"variance": 1}}).layout
    function = jax.jit(
        jax.vmap(jax.value_and_grad(lambda xi, own: loop.log_likelihood(model, layout.values(xi), own)))
    )
    for count in (1, 100):
        arguments = jax.device_put((omega[:count], trials.take(np.arange(count))))
        answer, warm, compilation = timed(lambda a=arguments: jax.block_until_ready(function(*a)), 300)
        their_answer, their_warm, their_compilation = theirs[str(count)]
        measured = f"{1e3 * warm:.3f} ms, {compilation:.1f} s to compile"
        measured += f"; {PYHGF}: {1e3 * their_warm:.3f} ms, {their_compilation:.1f} s to compile"
        report(f"HGF value and gradient for {count}", measured, "faster", warm < their_warm)
        agree("value and gradient", np.abs(np.column_stack(answer) - their_answer).max(), 1e-8)
