"""From a config to every job of the DAG: config → datasets → fits → tables → figures → report.

Datasets and fits are stored under a digest of their settings, so analyses that agree on them share them.
"""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ghbf.base.locations import PACKAGE, WORKFLOW
from ghbf.data.archive import DATA_FILES, FIT_FILES, Archive
from ghbf.errors import InputError
from ghbf.models.learners.base import find_learner
from ghbf.replication.chunks import chunk_size, chunks
from ghbf.replication.config import Analysis, Config
from ghbf.replication.job import Job
from ghbf.replication.sources import source_digest
from ghbf.results.folder import checksum, digest

ANALYSIS_FILES = (
    *("fits.csv", "parameters.csv", "comparison.csv", "diagnostics.csv"),
    *("measures.csv", "beliefs.csv", "spread.csv", "analysis.json"),
)
FIT_PARTS = ("fits", "parameters", "moments")
KEPT_TRAJECTORIES = 100
"""Whole trajectories are kept for the example and this many first datasets, or fewer of a very long task."""
_FIGURE_TABLES = dict.fromkeys(range(5, 9), "example.csv") | {
    9: "beliefs.csv",
    10: "fits.csv",
    11: "comparison.csv",
}


class Plan:
    """`jobs` lists each job after those that it needs. `targets` maps a target to its files."""

    def __init__(self, config: Config, archive: Archive | None = None) -> None:
        self.config, self.top, self.archive = config, config.top, archive
        self.jobs: dict[str, Job] = {}
        self.maker: dict[str, Job] = {}
        if archive:
            self._check_archive(archive)

        # Any change of config or code makes this job stale, so the run starts and clears out what is stale.
        everything = [
            *PACKAGE.rglob("*.py"),
            *PACKAGE.glob("*/templates/*"),
            *WORKFLOW.glob("notebooks/*.ipynb"),
        ]
        stored = self._add("config", [], ["config.yaml"], {}, config.whole, everything)
        main = {name: self._tables(name, name, analysis) for name, analysis in config.analyses.items()}
        varied = {name: self._tables(name, f"robustness/{name}", a) for name, a in config.variations.items()}
        drawn = {name: analysis for name, analysis in config.analyses.items() if analysis.figures}
        tables = self._add("summary", [], ["summary.csv"], main, {})
        tables += [path for name, analysis in drawn.items() for path in self._trajectories(name, analysis)]

        figures = self._task_figures()
        for name in drawn:
            for number, table in _FIGURE_TABLES.items():
                needs = dict.fromkeys([table, "analysis.json", "fits.csv", "comparison.csv"])
                figures += self._figure(f"figure_{number:02}", [f"{name}/{file}" for file in needs], name)

        extra = self._add("claims", [], ["claims.csv"], main | varied, {"judged": list(main)})
        if varied:
            robustness = self._add(
                "robustness", [], ["robustness.csv", "robustness_details.csv"], main | varied, {}
            )
            extra += robustness + self._figure("robustness", robustness)
        if archive:
            extra += self._archive_evidence(archive)
        describe = {name: a.description for name, a in (config.analyses | config.variations).items()}
        shown = {"tables": [*stored, *tables, *extra], "figures": figures} | {
            f"analysis {n}": f for n, f in main.items()
        }
        settings = {
            "descriptions": describe,
            "analyses": list(main),
            "drawn": list(drawn),
            "archive": bool(archive),
        }
        report = self._add("report", [], ["report.html"], shown, settings, PACKAGE.glob("*/templates/*"))
        self.targets = {"tables": stored + tables, "figures": stored + tables + figures, "all": report}

    def _add(
        self,
        rule: str,
        wildcards: list[str],
        outputs: list[str],
        inputs: dict[str, list[str]],
        settings: dict[str, Any],
        sources: Any = (),
        archive_files: Sequence[str] = (),
    ) -> list[str]:
        """Add a job, unless it is there already, and return its outputs."""
        name = "/".join([rule, *wildcards])
        if name not in self.jobs:
            where = self.archive.folder if self.archive and archive_files else None
            external = {path: checksum(where / path) for path in archive_files} if where else {}
            code = source_digest(PACKAGE / "replication" / "steps" / f"{rule}.py", *sorted(sources))
            ancestors = {
                part: [self.maker[path].fingerprint for path in paths] for part, paths in inputs.items()
            }
            fingerprint = digest([name, self.top.seed, settings, code, ancestors, external])
            job = Job(
                rule,
                name,
                outputs,
                inputs,
                settings,
                self.top.seed,
                fingerprint,
                str(where) if where else None,
                external,
            )
            self.jobs[name] = job
            self.maker |= dict.fromkeys(outputs, job)
        return list(outputs)

    def _check_archive(self, archive: Archive) -> None:
        truth = archive.datasets(range(1, self.top.n_datasets + 1))[1]
        for name, analysis in (self.config.analyses | self.config.variations).items():
            task = analysis.task
            same = (
                not task.drift
                and task.schedule().shape == truth.shape[1:]
                and np.allclose(task.schedule(), truth)
            )
            if not same or task.response != "bet" or set(task.rewards) != {1, 2, 3, 4}:
                raise InputError(
                    f"task: that of '{name}' is not the one in {archive.folder}. "
                    "Leave 'task' at its default, or drop --archive."
                )
        for number in range(1, self.top.n_datasets + 1):
            for model in FIT_FILES:
                archive.stored_fit(number, model)

    def _chunk_size(self, analysis: Analysis) -> int:
        return chunk_size(analysis.task, self.top.compute.device, self.top.compute.chunk_size)

    def _datasets(self, analysis: Analysis) -> dict[range, str]:
        """The file of each chunk."""
        sampling = "archive" if self.archive else analysis.outcomes
        settings = {"task": analysis.task.sampled_part(), "outcomes": sampling}
        key = f"{sampling}-{digest(settings)[:10]}"
        files = {}
        for numbers in chunks(self.top.n_datasets, self._chunk_size(analysis), self.top.compute.device):
            chunk = f"{numbers[0]}-{numbers[-1]}"
            files[numbers] = f"datasets/{key}/{chunk}.parquet"
            external = self.archive.files(numbers, DATA_FILES) if self.archive else []
            mine = settings | {"first": numbers[0], "last": numbers[-1]}
            self._add("datasets", [key, chunk], [files[numbers]], {}, mine, archive_files=external)
        return files

    def _fits(self, analysis: Analysis, learner: str) -> tuple[dict[str, Any], dict[range, list[str]]]:
        """One model's settings, and the files of each chunk."""
        settings = {
            "learner": learner,
            "update": asdict(analysis.model(learner).update),
            "priors": analysis.prior(learner).as_overrides(),
            "task": analysis.task.model_dump(mode="json"),
            **analysis.model_dump(include={"actions", "likelihood", "held_out", "starts"}),
        }
        compute = {"device": self.top.compute.device, "chunk_size": self._chunk_size(analysis)}
        files = {}
        for numbers, dataset in self._datasets(analysis).items():
            key, chunk = f"{learner}-{digest([settings, Path(dataset).parent.name])[:10]}", Path(dataset).stem
            outputs = [f"fits/{key}/{chunk}.{part}.parquet" for part in FIT_PARTS]
            sources = _model_sources([learner], analysis.task.response)
            files[numbers] = self._add(
                "fit", [key, chunk], outputs, {"datasets": [dataset]}, settings | compute, sources
            )
        return settings, files

    def _tables(self, name: str, folder: str, analysis: Analysis) -> list[str]:
        inputs, models = {}, {}
        for learner, setting in analysis.models.items():
            prior = analysis.prior(learner)
            inputs[learner] = [path for paths in self._fits(analysis, learner)[1].values() for path in paths]
            models[learner] = {
                "title": find_learner(learner).title,
                "bic_parameters": len(prior.mean)
                if setting.bic_parameters is None
                else setting.bic_parameters,
                "omitted_constant": 0.0 if analysis.prior_constant else prior.log_constant,
            }
        settings = {"name": name, "models": models, "compare": analysis.rivals} | analysis.model_dump(
            mode="json", include={"extends", "task", "held_out", "likelihood"}
        )
        return self._add(
            "analysis", [folder], [f"{folder}/{file}" for file in ANALYSIS_FILES], inputs, settings
        )

    def _trajectories(self, name: str, analysis: Analysis) -> list[str]:
        task, example = analysis.task, self.top.example_dataset
        most = min(KEPT_TRAJECTORIES, self.top.n_datasets, 1_000_000 // (task.trials * task.arms**2))
        kept = sorted({*range(1, most + 1), example})
        inputs = {
            "datasets": [
                file for chunk, file in self._datasets(analysis).items() if any(n in chunk for n in kept)
            ]
        }
        models = {}
        for learner in analysis.models:
            models[learner], files = self._fits(analysis, learner)
            inputs[learner] = [
                path for chunk, paths in files.items() if any(n in chunk for n in kept) for path in paths[:2]
            ]
        settings = {"models": models, "example_dataset": example, "kept": kept}
        outputs = [f"{name}/trajectories.parquet", f"{name}/example.csv"]
        return self._add(
            "trajectories", [name], outputs, inputs, settings, _model_sources(list(models), task.response)
        )

    def _task_figures(self) -> list[str]:
        task = self.top.task
        settings = {
            "task": task.model_dump(mode="json"),
            "example_dataset": task.drift and self.top.example_dataset,
        }
        schedule = self._add("schedule", [], ["schedule.csv", "task.json"], {}, settings)
        return [path for number in range(1, 5) for path in self._figure(f"figure_{number:02}", schedule)]

    def _figure(self, notebook: str, tables: list[str], analysis: str | None = None) -> list[str]:
        prefix = f"{analysis}/" if analysis else ""
        outputs = [
            f"{prefix}figures/{notebook}.png",
            f"{prefix}figures/{notebook}.pdf",
            f"{prefix}notebooks/{notebook}.ipynb",
        ]
        settings = {"notebook": notebook, "parameters": {"analysis": analysis} if analysis else {}}
        source = WORKFLOW / "notebooks" / f"{notebook}.ipynb"
        return self._add(
            "figure", [f"{prefix}figures", notebook], outputs, {"tables": tables}, settings, [source]
        )

    def _archive_evidence(self, archive: Archive) -> list[str]:
        files = archive.files(range(1, self.top.n_datasets + 1), [*DATA_FILES, *FIT_FILES.values()])
        inputs = {"ours": ["as_published/fits.csv"] if "as_published" in self.config.analyses else []}
        settings = {"n_datasets": self.top.n_datasets, "task": self.top.task.model_dump(mode="json")}
        outputs = ["archive/evidence.csv", "archive/fits.csv"]
        return self._add(
            "archive", [], outputs, inputs, settings, _model_sources(list(FIT_FILES), "bet"), files
        )


def _model_sources(learners: list[str], response: str) -> list[Path]:
    """Plug-ins are loaded by name, so following imports would not find them."""
    return [
        *(PACKAGE / "models" / "learners" / f"{name}.py" for name in learners),
        PACKAGE / "models" / "responses" / f"{response}.py",
    ]
