"""Progress that a person can read: each stage's jobs done of its total, and the time left."""

import sys
import threading
import time
from collections import Counter
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress

STAGES = {
    "Datasets": ("store_config", "store_own_code", "make_datasets", "write_schedule", "write_own_schedule"),
    "Fits": ("fit", "trace_beliefs", "track"),
    "Tables": (),
    "Figures": ("draw", "draw_overview", "draw_sweep"),
    "Report": ("write_report",),
}
COST = {"Datasets": 0.3, "Fits": 2.0, "Tables": 0.3, "Figures": 1.3, "Report": 1.5}
"""Of a job, roughly and relative to the others. Only the estimate of the time left uses it."""
SECONDS_BETWEEN_LINES = 5


def tell(message: str) -> None:
    """To the terminal, even while `ghbf run` sends Snakemake's own output to a file."""
    print(message, file=sys.__stderr__, flush=True)


def time_left(done: Counter[str], total: Counter[str], elapsed: float) -> str:
    spent, whole = (sum(COST[stage] * count for stage, count in jobs.items()) for jobs in (done, total))
    if spent < whole / 10:
        return "time left unknown"
    seconds = elapsed * (whole - spent) / spent
    return (
        f"about {seconds / 60:.0f} min left"
        if seconds > 150
        else f"about {5 * (seconds // 5 + 1):.0f} s left"
    )


class Watcher(threading.Thread):
    """Asks the DAG which jobs are done, so it works under any executor. Bars on a terminal, else lines."""

    def __init__(self, dag: Any) -> None:
        super().__init__(daemon=True)
        stage_of = {rule: stage for stage, rules in STAGES.items() for rule in rules}
        self.jobs = {job: stage_of.get(job.rule.name, "Tables") for job in dag.needrun_jobs() if job.output}
        self.dag, self.total, self.over = dag, Counter(self.jobs.values()), threading.Event()

    def run(self) -> None:
        console, start, last = Console(file=sys.__stderr__), time.monotonic(), (Counter[str](), 0.0)
        columns = "{task.description:8}", BarColumn(), MofNCompleteColumn(), "{task.fields[left]}"
        hidden = {"disable": not console.is_terminal, "redirect_stdout": False, "redirect_stderr": False}
        bars = Progress(*columns, console=console, transient=True, **hidden)  # type: ignore[arg-type]
        stages = {
            stage: bars.add_task(stage, total=self.total[stage], left="")
            for stage in STAGES
            if self.total[stage]
        }
        tell(f"Jobs to run: {', '.join(f'{stage.lower()} {self.total[stage]:,}' for stage in stages)}.")
        bars.start()
        while not self.over.wait(0.25):
            done = Counter(stage for job, stage in self.jobs.items() if self.dag.finished(job))
            elapsed = time.monotonic() - start
            left = time_left(done, self.total, elapsed)
            current = next((stage for stage in stages if done[stage] < self.total[stage]), None)
            for stage, bar in stages.items():
                bars.update(bar, completed=done[stage], left=left if stage == current else "")
            if (
                current
                and not console.is_terminal
                and done != last[0]
                and elapsed - last[1] >= SECONDS_BETWEEN_LINES
            ):
                last = done, elapsed
                overall = f"{done.total():,} of {self.total.total():,} jobs in all"
                tell(f"{current}: {done[current]:,} of {self.total[current]:,} ({overall}), {left}")
        if console.is_terminal:
            bars.stop()

    def stop(self) -> None:
        self.over.set()
        self.join()
