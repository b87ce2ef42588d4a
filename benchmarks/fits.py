"""Fits of M1 under the paper's priors, within one process."""

import resource
from collections.abc import Sequence
from functools import partial

import jax
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import plain
from benchmarks.datasets import PAPER, paper_trials
from benchmarks.timing import report, require_agreement, time_once, time_warm
from ghbf.inference.fits import Fits
from ghbf.inference.fitting import fit
from ghbf.inference.likelihood import Likelihood
from ghbf.models.catalogue import find_learner, find_response
from ghbf.models.learner import UpdateRule
from ghbf.models.model import Model
from ghbf.replication.config.chunks import DEFAULT_SIZE
from ghbf.replication.config.models import paper_prior
from ghbf.task.options import Options
from ghbf.task.trials import Trials


def fit_m1(trials: Trials, update: str = "newton", batch_size: int | None = None) -> Fits:
    options = Options(trials.outcomes.shape[-1])
    model = Model(find_learner("ghbf", UpdateRule(update)), find_response("bet"), options)
    prior = paper_prior(model)
    return fit(Likelihood(model, prior.layout, trials, batch_size), prior)


def _fit_each(chunks: Sequence[Trials], update: str, batch_size: int | None = None) -> list[Fits]:
    return [fit_m1(trials, update, batch_size) for trials in chunks]


def against_numpy() -> None:
    """Plain NumPy is so slow that it fits only the first few datasets."""
    count = 100
    compared = 3
    trials = paper_trials(count)
    ours = time_warm(partial(fit_m1, trials))
    fits = ours.answer
    measured = f"{ours.warm:.3f} s warm, {ours.compilation:.1f} s to compile, {fits.ok.sum()} ok"
    report(f"{count} fits of M1", measured)

    theirs = time_once(
        lambda: [plain.fit(trials.outcomes[index, 0], trials.rewards[index, 0]) for index in range(compared)]
    )
    seconds_a_fit = theirs.seconds / compared
    ratio = seconds_a_fit / (ours.warm / count)
    measured = f"{seconds_a_fit:.1f} s a fit (of {compared}), {ratio:,.0f} times slower"
    report("  NumPy and SciPy", measured, "10,000", ratio >= 10_000)

    log_joints = [result.log_joint for result in theirs.answer]
    log_evidences = [result.log_evidence for result in theirs.answer]
    require_agreement("log joint", np.abs(log_joints - fits.log_joint[:compared]).max(), 1e-6)
    require_agreement("log evidence", np.abs(log_evidences - fits.log_evidence[:compared]).max(), 0.005)


def one_evaluation() -> None:
    """M1's log likelihood on 255 trials, alone and with its gradient, as one of many in a call."""
    count = 1024
    model = Model(find_learner("ghbf", UpdateRule("newton")), find_response("bet"), Options(2))
    prior = paper_prior(model)
    likelihood = Likelihood(model, prior.layout, paper_trials(32))
    points = np.tile(prior.mean, (count, 1))
    datasets = np.arange(count) % 32

    for name, evaluate in {"value": likelihood.value, "gradient": likelihood.value_and_gradient}.items():
        timing = time_warm(partial(evaluate, points, datasets), repeats=15)
        report(f"M1's {name}", f"{1e6 * timing.warm / count:.0f} µs, {timing.compilation:.1f} s to compile")


def scaling() -> None:
    """How time grows with datasets and with trials, under the stable update, which survives long runs.

    Each round times ten small fits between the two large ones, so that a drift in the machine's speed affects
    all alike.
    """
    rounds = 9
    small = paper_trials(128)
    workloads = {
        "datasets": [paper_trials(1280)],
        "small": [small] * 10,
        "trials": [paper_trials(128, probabilities=[10 * blocks for blocks in PAPER["probabilities"]])],
    }
    for trials in (small, *workloads["datasets"], *workloads["trials"]):
        first = time_once(partial(fit_m1, trials, "stable"))
        fits = first.answer
        count, _, length, _ = trials.outcomes.shape
        measured = (
            f"first call {first.seconds:.1f} s, {fits.ok.sum()} ok, {fits.evaluations.mean():.1f} steps"
        )
        report(f"{count:,} stable fits of {length:,} trials", measured)

    seconds = {name: np.empty(rounds) for name in workloads}
    for index in range(rounds):
        for name, chunks in workloads.items():
            seconds[name][index] = time_once(partial(_fit_each, chunks, "stable")).seconds

    of_one_small = seconds["small"] / 10
    for name in ("datasets", "trials"):
        ratios = seconds[name] / of_one_small
        ratio = np.median(ratios)
        measured = (
            f"{np.median(seconds[name]):.2f} s warm against {np.median(of_one_small):.2f} s, "
            f"{ratio:.1f} times ({ratios.min():.1f} to {ratios.max():.1f} in {rounds} rounds)"
        )
        report(f"  ten times the {name}", measured, "11 times", ratio <= 11)


def eight_arms() -> None:
    trials = paper_trials(1, drift={"arms": 8})
    with threadpool_limits(1, "blas"):  # As ghbf itself does.
        timing = time_warm(partial(fit_m1, trials, "stable"), repeats=1)
    fits = timing.answer
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    measured = (
        f"{timing.warm:.1f} s warm, {timing.compilation:.1f} s to compile, {gigabytes:.2f} GB, "
        f"{fits.status[0]}"
    )
    met = timing.warm + timing.compilation <= 90 and gigabytes < 2 and fits.ok[0]
    report(f"One fit of 8 arms, {len(fits.prior.mean)} free parameters", measured, "90 s and 2 GB", met)


def gpu() -> None:
    if jax.default_backend() != "gpu":
        report("GPU", "none found, so not measured")
        return
    count = 100_000
    size = DEFAULT_SIZE["gpu"]
    trials = paper_trials(count)
    chunks = [trials.take(np.arange(start, start + size)) for start in range(0, count, size)]
    for update in ("newton", "stable"):
        timing = time_warm(partial(_fit_each, chunks, update, size), repeats=1)
        rate = count / timing.warm
        n_ok = sum(fits.ok.sum() for fits in timing.answer)
        measured = f"{rate:,.0f} a second, {timing.compilation:.1f} s to compile, {n_ok:,} ok"
        report(f"{count:,} {update} fits on {jax.devices()[0].device_kind}", measured, "5,000", rate >= 5000)
        _compare_with_cpu(chunks[0], update, timing.answer[0])


def _compare_with_cpu(trials: Trials, update: str, on_gpu: Fits) -> None:
    compared = 1000
    with jax.default_device(jax.devices("cpu")[0]):
        on_cpu = fit_m1(trials.take(np.arange(compared)), update)
    different_statuses = (on_cpu.status != on_gpu.status[:compared]).sum()
    require_agreement(f"statuses that differ from the CPU's, of {compared:,}", different_statuses, 0)
    for field in ("log_joint", "log_evidence", "mode"):
        differences = np.abs(getattr(on_cpu, field) - getattr(on_gpu, field)[:compared])
        require_agreement(field, differences[on_cpu.ok].max(), 1e-8)
