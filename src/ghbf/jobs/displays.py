"""The three ways to show progress: lines in a log, bars in a terminal, and a line in a Jupyter notebook.

Each shows a `Tracker`, which counts the steps done in some stages of work and estimates the time left.
"""

from collections.abc import Callable
from html import escape
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import TaskID

    from ghbf.jobs.progress import Tracker

SECONDS_BETWEEN_LINES = 5
"""At least. A long run waits for a tenth of the time that it has taken, so that its log stays short."""
SECONDS_BETWEEN_NOTEBOOK_UPDATES = 0.5


class Display(Protocol):
    def show(self, tracker: "Tracker") -> None:
        """Called often, and by one thread at a time."""

    def close(self) -> None:
        """Called once, when the work has ended or failed."""


class Lines:
    """Now and then writes a line about the current stage."""

    def __init__(self, say: Callable[[str], object]) -> None:
        self._say = say
        self._elapsed_at_last_line = 0.0

    def show(self, tracker: "Tracker") -> None:
        elapsed = tracker.seconds_elapsed()
        pause = max(SECONDS_BETWEEN_LINES, elapsed / 10)
        if tracker.current_stage() is None or elapsed - self._elapsed_at_last_line < pause:
            return
        self._elapsed_at_last_line = elapsed
        self._say(tracker.in_a_line())

    def close(self) -> None:
        """Lines stay where they were written."""


class Bars:
    """A bar for each stage. The bars appear when they are first shown, and vanish when they are closed."""

    def __init__(self, terminal: "Console") -> None:
        import rich.progress

        self._bars = rich.progress.Progress(
            rich.progress.TextColumn("{task.description}", markup=False),
            rich.progress.BarColumn(),
            rich.progress.MofNCompleteColumn(),
            "{task.fields[time_left]}",
            console=terminal,
            refresh_per_second=4,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._bar_of_stage: dict[str, TaskID] = {}

    def show(self, tracker: "Tracker") -> None:
        current = tracker.current_stage()
        for stage in tracker.stages:
            if stage.name not in self._bar_of_stage:
                self._bar_of_stage[stage.name] = self._bars.add_task(
                    stage.name, total=stage.total, time_left=""
                )
            time_left = tracker.time_left() if stage == current else ""
            bar = self._bar_of_stage[stage.name]
            self._bars.update(bar, completed=tracker.steps_done(stage), time_left=time_left)
        self._bars.start()  # It does nothing once they have started.

    def close(self) -> None:
        if self._bars.live.is_started:
            self._bars.stop()


class NotebookLine:
    """One line with a bar in a cell's output, which is updated in place and emptied when it is closed."""

    def __init__(self) -> None:
        self._output: Any = None
        self._elapsed_at_last_update = -SECONDS_BETWEEN_NOTEBOOK_UPDATES

    def show(self, tracker: "Tracker") -> None:
        elapsed = tracker.seconds_elapsed()
        is_too_soon = elapsed - self._elapsed_at_last_update < SECONDS_BETWEEN_NOTEBOOK_UPDATES
        if tracker.current_stage() is None or is_too_soon:
            return
        self._elapsed_at_last_update = elapsed
        line = tracker.in_a_line()
        bar = f'<progress value="{tracker.share_done():.3f}"></progress>'
        self._replace_output({"text/plain": line, "text/html": f"{bar} {escape(line)}"})

    def close(self) -> None:
        if self._output is not None:
            self._replace_output({"text/plain": ""})

    def _replace_output(self, content_by_type: dict[str, str]) -> None:
        from IPython.display import display

        if self._output is None:
            self._output = display(content_by_type, raw=True, display_id=True)
        else:
            self._output.update(content_by_type, raw=True)
