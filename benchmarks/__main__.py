"""`python -m benchmarks [NAME]...` runs each benchmark in a process of its own, so each compiles afresh."""

import argparse
import multiprocessing

from benchmarks import filters, fits, hgf, stan, studies, workflow

BENCHMARKS = {
    "numpy": fits.against_numpy,
    "pyhgf": hgf.against_pyhgf,
    "scaling": fits.scaling,
    "eight_arms": fits.eight_arms,
    "joint": filters.joint,
    "arms": filters.cost_by_arms,
    "default_run": workflow.default_run,
    "release": workflow.against_release,
    "many_datasets": workflow.many_datasets,
    "large_study": studies.large,
    "coverage": studies.coverage_by_laplace,
    "coverage_mcmc": studies.coverage_by_mcmc,
    "stan": stan.against_stan,
    "gpu": fits.gpu,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; default: all"
    )
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {min(unknown)}")
    for name in names:
        process = multiprocessing.get_context("spawn").Process(target=BENCHMARKS[name])
        process.start()
        process.join()
        if process.exitcode:
            raise SystemExit(f"The benchmark {name} failed.")


if __name__ == "__main__":
    main()
