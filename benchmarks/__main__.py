"""`python -m benchmarks [NAME]...` runs each benchmark in a process of its own, so each compiles afresh."""

import argparse
import multiprocessing
from functools import partial
from pathlib import Path

from benchmarks import (
    checks,
    ddm,
    filters,
    fits,
    go_nogo_and_two_step,
    groups,
    hgf,
    hierarchical,
    power,
    release,
    reliability,
    reports,
    small_models,
    small_study,
    stan,
    streams,
    studies,
    workflow,
)
from benchmarks.four_arms import comparison

BENCHMARKS = {
    "numpy": fits.against_numpy,
    "m1": fits.one_evaluation,
    "pyhgf": hgf.against_pyhgf,
    "scaling": fits.scaling,
    "eight_arms": fits.eight_arms,
    "joint": filters.joint,
    "arms": filters.cost_by_arms,
    "grid": filters.grid,
    "four_arms": comparison.against_exact,
    "default_run": workflow.default_run,
    "release": release.against_release,
    "many_datasets": workflow.many_datasets,
    "small_study": small_study.against_lab_script,
    "four_arms_cold": studies.four_arms_cold,
    "large_study": studies.large_study,
    "coverage": studies.coverage_by_laplace,
    "intervals": hierarchical.coverage,
    "coverage_mcmc": studies.coverage_by_mcmc,
    "power": power.against_a_loop,
    "power_null": power.false_positives,
    "reliability": reliability.by_laplace,
    "reliability_mcmc": reliability.by_mcmc,
    "task_recovery": go_nogo_and_two_step.recovery,
    "task_checks": go_nogo_and_two_step.checks,
    "groups": groups.coverage,
    "checks": checks.calibration,
    "streams": streams.gain_from_correlation,
    "reports": reports.recovery,
    "stan": stan.against_stan,
    "ddm": ddm.recovery,
    "ddm_stan": ddm.against_stan,
    "unit_square": small_models.unit_square,
    "small_learners": small_models.learners,
    "gpu": fits.gpu,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; default: all"
    )
    parser.add_argument(
        "--commit",
        default=release.LAST_RELEASE,
        help="the commit that the benchmark 'release' compares with; default: %(default)s",
    )
    parser.add_argument("--archive", type=Path, help="the authors' data, for the benchmark 'grid'")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in BENCHMARKS:
            parser.error(f"there is no benchmark {name}")

    benchmarks = BENCHMARKS | {
        "release": partial(release.against_release, arguments.commit),
        "grid": partial(filters.grid, arguments.archive),
    }
    for name in arguments.names or benchmarks:
        process = multiprocessing.get_context("spawn").Process(target=benchmarks[name])
        process.start()
        process.join()
        if process.exitcode:
            raise SystemExit(f"The benchmark {name} failed.")


if __name__ == "__main__":
    main()
