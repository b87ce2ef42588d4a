"""Collecting the figures of a report, each of which is both embedded in the page and saved as files.

The report's sections first ask for their figures, and `Gallery.draw` then makes them all together. A figure
that the results folder already holds is not drawn again. It is found by its key, a hash of all that it
depends on. The key is kept in each file's provenance record, which says how that file was made.
"""

import hashlib
from collections.abc import Iterator, Mapping
from concurrent.futures import BrokenExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

import pandas as pd

from ghbf.jobs.progress import Progress, Stage
from ghbf.jobs.workers import Workers
from ghbf.results.folder import Folder
from ghbf.results.pages import embedded
from ghbf.results.tables import model_names
from ghbf.study.output.drawing import FigureFiles, FigureRequest, Plot, draw


@dataclass(frozen=True)
class Picture:
    """What a page needs to show a figure."""

    stem: str
    """The path of the figure's files within the results folder, without their extension."""
    _files: Mapping[str, bytes] = field(repr=False)
    """The gallery's own `files`, which are empty until it has drawn."""

    @property
    def data(self) -> str:
        """The PNG, as the `src` of an image. It exists once the gallery has drawn."""
        return embedded(self._files[f"{self.stem}.png"])

    @property
    def link(self) -> str:
        """The stem as a URL, relative to the page."""
        return quote(self.stem, safe="/+")


class Gallery:
    """The figures of one report.

    Args:
        wanted: The option `figures`: "all", "summary" or "none".
        folder: The results folder whose figures may be reused.
        workers: The processes to draw with, which `draw` ends. Without them, this one draws.
        progress: Where progress is shown.
    """

    def __init__(
        self,
        wanted: str,
        folder: Folder | None = None,
        workers: Workers | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._wanted = wanted
        self._folder = folder
        self._workers = workers
        self._progress = progress or Progress()
        self._requests: dict[str, FigureRequest] = {}
        self.files: dict[str, bytes] = {}
        """The content of each PNG and PDF, by its path within the results folder."""
        self.keys: dict[str, str] = {}
        """The key of each of those files' figures, by the same paths."""

    def add(self, name: str, plot: Plot, *arguments: Any) -> Picture | None:
        """Ask for a plot as figures/NAME.png and figures/NAME.pdf, or return None if it is not wanted."""
        is_summary = plot != Plot.BELIEFS  # No other plot is made for each subject.
        is_wanted = self._wanted == "all" or (self._wanted == "summary" and is_summary)
        if not is_wanted:
            return None
        stem = "figures/" + name.replace("/", "_")
        self._requests[stem] = FigureRequest(plot, arguments)
        return Picture(stem, self.files)

    def add_for_each_model(self, prefix: str, plot: Plot, table: pd.DataFrame) -> dict[str, Picture | None]:
        """Ask for a plot of each model's rows of a table as PREFIX_MODEL, and return them by model name."""
        if table.empty:
            return {}
        pictures = {}
        for name, rows in table.groupby(model_names(table), sort=False):
            pictures[name] = self.add(f"{prefix}_{name}", plot, name, rows)
        return pictures

    def draw(self) -> None:
        """Fill `files` and `keys` for every figure that was asked for."""
        keys = {stem: request.key() for stem, request in self._requests.items()}
        stored = _stored_figures(self._folder, set(keys.values())) if self._folder else {}
        drawn = self._draw_these([stem for stem, key in keys.items() if key not in stored])

        for stem, key in keys.items():
            figure = stored[key] if key in stored else drawn[stem]
            for extension, content in figure._asdict().items():
                self.files[f"{stem}.{extension}"] = content
                self.keys[f"{stem}.{extension}"] = key

    def _draw_these(self, stems: list[str]) -> dict[str, FigureFiles]:
        stage = Stage("Figures", len(stems))
        drawn: dict[str, FigureFiles] = {}
        with self._progress.track(stage) as tracker:
            if self._workers is not None:
                for stem, figure in self._drawn_by(self._workers, stems):
                    drawn[stem] = figure
                    tracker.advance(stage.name)

            left_for_this_process = [stem for stem in stems if stem not in drawn]
            for stem in left_for_this_process:
                drawn[stem] = draw(self._requests[stem])
                tracker.advance(stage.name)
        return drawn

    def _drawn_by(self, workers: Workers, stems: list[str]) -> Iterator[tuple[str, FigureFiles]]:
        """Each figure as it is finished, until all are or a worker is killed. The workers are then ended."""
        try:
            stem_of_job = {workers.submit(draw, self._requests[stem]): stem for stem in stems}
            for job in as_completed(stem_of_job):
                yield stem_of_job[job], job.result()
        except BrokenExecutor:
            self._progress.say(
                "A process that draws figures was killed, perhaps for lack of memory. "
                "The remaining figures are drawn one at a time."
            )
        workers.stop()  # Their memory is needed for writing the tables.


def _stored_figures(folder: Folder, wanted_keys: set[str]) -> dict[str, FigureFiles]:
    """The folder's figures that have these keys, if both of their files are still as they were written."""
    contents_by_key: dict[str, dict[str, bytes]] = {}
    for path, record in folder.records().items():
        key = record.origin.figure_key
        file = folder.root / path
        if key is None or key not in wanted_keys or not file.is_file():
            continue
        content = file.read_bytes()
        if hashlib.sha256(content).hexdigest() == record.sha256:
            extension = PurePosixPath(path).suffix.removeprefix(".")
            contents_by_key.setdefault(key, {})[extension] = content

    return {
        key: FigureFiles(**contents)
        for key, contents in contents_by_key.items()
        if contents.keys() == set(FigureFiles._fields)
    }
