"""Showing progress: lines of text, and stages that count their work and estimate the time left.

    progress.say("Reading the trials")
    with progress.track(Stage("Fits", total=40), Stage("Figures", total=9)) as tracker:
        ...
        tracker.advance("Fits")

A terminal shows a bar for each stage, and a notebook shows one line that changes. A log file or a caller's
callback gets an occasional line instead. Work that ends within two seconds shows none of these.
"""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import Literal, Self, TextIO

from ghbf.base.work_done import listening_to_work
from ghbf.jobs.displays import Bars, Display, Lines, NotebookLine

ProgressCallback = Callable[[str], object]
"""A function that is given each line of progress, such as `print`."""

SECONDS_BEFORE_SHOWING = 2
SECONDS_BETWEEN_REFRESHES = 0.5
"""While one long step runs, the display is still refreshed this often."""
SHARE_NEEDED_FOR_ESTIMATE = 0.1
SECONDS_NEEDED_FOR_ESTIMATE = 120
"""At first JAX is compiling, so the time left is estimated only after that share or this time."""
MOST_SECONDS_SHOWN = 150
"""A longer time is given in minutes."""


@dataclass(frozen=True)
class Stage:
    """A part of some work, made of steps that can be counted."""

    name: str
    total: int
    cost: float = 1.0
    """The time of one step, relative to those of the other stages. Only the time left depends on it."""


class Progress:
    """Where progress goes: to a callback, to a stream (`on_stream`), or by default nowhere.

    Any thread may use it. The callback is called by one thread at a time.
    """

    def __init__(self, callback: ProgressCallback | None = None) -> None:
        self._callback = callback
        self._lock = threading.Lock()
        self._new_display: Callable[[], Display] = partial(Lines, self.say)

    @classmethod
    def on_stream(cls, stream: TextIO | None = None) -> Self:
        """Progress for a command, by default on the standard error. It has bars if that is a terminal."""
        from rich.console import Console

        stream = stream or sys.stderr
        console = Console(file=stream)
        if not console.is_terminal:
            return cls(lambda line: print(line, file=stream, flush=True))

        # Rich prints above its bars. Unlike `print`, `out` finds no markup in a line and does not wrap it.
        progress = cls(lambda line: console.out(line, highlight=False))
        progress._new_display = partial(Bars, console)
        return progress

    @classmethod
    def for_caller(cls, given: ProgressCallback | Literal[False] | None) -> Self:
        """Progress for a Python function's argument `progress`.

        False shows nothing, and a function is given every line. None shows only the long stages.
        """
        if given is False:
            return cls()
        if given is not None:
            return cls(given)
        progress = cls()
        progress._new_display = NotebookLine if _is_in_a_notebook() else cls.on_stream()._new_display
        return progress

    def say(self, line: str) -> None:
        """Show one line of text."""
        if self._callback is not None:
            with self._lock:
                self._callback(line)

    @contextmanager
    def track(self, *stages: Stage) -> Iterator["Tracker"]:
        """Count the steps of these stages while the block runs. A stage with no steps is not shown."""
        display = self._new_display()
        tracker = Tracker([stage for stage in stages if stage.total > 0], display)
        has_ended = threading.Event()

        def keep_refreshing() -> None:
            while not has_ended.wait(SECONDS_BETWEEN_REFRESHES):
                tracker.refresh()

        # A notebook finds the cell that output belongs to from the context.
        refresher = threading.Thread(target=copy_context().run, args=(keep_refreshing,), daemon=True)
        refresher.start()
        try:
            yield tracker
        finally:
            has_ended.set()
            refresher.join()
            display.close()

    @contextmanager
    def stage(self, name: str, total: int) -> Iterator[None]:
        """Track one stage, whose work reports itself through `ghbf.base.work_done`."""
        with self.track(Stage(name, total)) as tracker, tracker.working_on(name, total):
            yield

    def reading(self) -> AbstractContextManager[None]:
        """Track the reading and checking of trials, whose number is not known until they are read."""
        return self.stage("Percent of the trials read", 100)


def _is_in_a_notebook() -> bool:
    if "ipykernel" not in sys.modules:
        return False
    from IPython import get_ipython

    return hasattr(get_ipython(), "kernel")


class Tracker:
    """The steps done so far in each of some stages. Any thread may update it."""

    def __init__(self, stages: Sequence[Stage], display: Display) -> None:
        self.stages = stages
        self._done = {stage.name: 0.0 for stage in stages}
        self._display = display
        self._start = monotonic()
        self._lock = threading.RLock()

    def advance(self, stage: str, steps: float = 1) -> None:
        """Count some more steps of the stage with this name, or a part of one."""
        with self._lock:
            self._done[stage] = self._done.get(stage, 0.0) + steps
            self.refresh()

    def working_on(self, stage: str, steps: int = 1) -> AbstractContextManager[None]:
        """Count so many steps over the course of a block, as its work reports itself."""
        return listening_to_work(partial(self.advance, stage), steps)

    def refresh(self) -> None:
        with self._lock:
            if self.stages and self.seconds_elapsed() >= SECONDS_BEFORE_SHOWING:
                self._display.show(self)

    def steps_done(self, stage: Stage) -> float:
        """Parts of steps are rounded, so that those of a finished stage add up to its total."""
        return round(self._done[stage.name], 6)

    def current_stage(self) -> Stage | None:
        """The first stage that is not finished."""
        for stage in self.stages:
            if self.steps_done(stage) < stage.total:
                return stage
        return None

    def seconds_elapsed(self) -> float:
        return monotonic() - self._start

    def share_done(self) -> float:
        """The share of all the work that is done, with each step weighted by its cost."""
        cost_done = sum(stage.cost * self.steps_done(stage) for stage in self.stages)
        return cost_done / sum(stage.cost * stage.total for stage in self.stages)

    def time_left(self) -> str:
        return describe_time_left(self.share_done(), self.seconds_elapsed())

    def in_a_line(self) -> str:
        """Such as 'Fits: 5 of 10 (5 of 30 in all), about 20 s left'. Some stage must be unfinished."""
        stage = self.current_stage()
        assert stage is not None
        line = f"{stage.name}: {int(self.steps_done(stage)):,} of {stage.total:,}"
        if len(self.stages) > 1:
            all_done = sum(int(self.steps_done(each)) for each in self.stages)
            all_steps = sum(each.total for each in self.stages)
            line += f" ({all_done:,} of {all_steps:,} in all)"
        return f"{line}, {self.time_left()}"


def describe_time_left(share_done: float, seconds_elapsed: float) -> str:
    """The time left in words, if the rest of the work goes at the same pace.

    >>> describe_time_left(0.25, seconds_elapsed=4)
    'about 15 s left'
    >>> describe_time_left(0.25, seconds_elapsed=100)
    'about 5 min left'
    >>> describe_time_left(0.01, seconds_elapsed=100)
    'time left unknown'
    >>> describe_time_left(0.01, seconds_elapsed=200)
    'about 330 min left'
    """
    is_early = share_done < SHARE_NEEDED_FOR_ESTIMATE and seconds_elapsed < SECONDS_NEEDED_FOR_ESTIMATE
    if is_early or share_done == 0:
        return "time left unknown"
    seconds = seconds_elapsed * (1 - share_done) / share_done
    if seconds > MOST_SECONDS_SHOWN:
        return f"about {seconds / 60:.0f} min left"
    next_multiple_of_five = 5 * (seconds // 5 + 1)
    return f"about {next_multiple_of_five:.0f} s left"
