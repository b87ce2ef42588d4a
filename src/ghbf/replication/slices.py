"""Each step's slice of the config, for a job's wildcards: what its results depend on, and no more.

The rules take these as `params`. Datasets and fits are stored under a digest of their settings, so analyses
that agree on them share them. A KeyError means that the config asks for no such job.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from ghbf.data.archive import DATA_FILES, FIT_FILES, Archive
from ghbf.errors import InputError
from ghbf.models.catalogue import stored_name
from ghbf.replication.chunks import chunk_size, chunks
from ghbf.replication.config import Analysis, Config
from ghbf.replication.contenders import Contender
from ghbf.results.folder import checksum, digest

Wildcards = Mapping[str, str]
Settings = dict[str, Any]
KEPT_TRAJECTORIES = 100
"""Whole trajectories are kept for the example and this many first datasets, or fewer of a very long task."""


class Slices:
    def __init__(self, config: Config, archive: Archive | None = None) -> None:
        self.whole, self.top, self.sources, self.authors = config.whole, config.top, config.sources, archive
        self.main, self.varied = list(config.analyses), [f"robustness/{name}" for name in config.variations]
        self.drawn = [name for name in self.main if config.analyses[name].figures]
        every = config.analyses | config.variations
        self.analyses = dict(zip(self.main + self.varied, every.values(), strict=True))
        """By folder, as are the contenders and the keys of their fits."""
        self.contenders = dict(zip(self.analyses, config.contenders.values(), strict=True))
        self._checksum = cache(checksum)
        self.dataset_settings: dict[str, Settings] = {}
        self.fit_settings: dict[str, Settings] = {}
        self.chunks: dict[str, dict[str, range]] = {}
        """By the key of some datasets, then by name."""
        self.fit_keys = {
            folder: {name: self._add_fit(analysis, one) for name, one in self.contenders[folder].items()}
            for folder, analysis in self.analyses.items()
        }
        if archive:
            self._check_archive(archive)

    def _add_fit(self, analysis: Analysis, contender: Contender) -> str:
        (model, prior, _), task, device = contender, analysis.task, self.top.compute.device
        sampled = {"task": task.sampled_part(), "outcomes": "archive" if self.authors else analysis.outcomes}
        datasets = f"{sampled['outcomes']}-{digest(sampled)[:10]}"
        size = chunk_size(task, device, self.top.compute.chunk_size)
        self.dataset_settings[datasets] = sampled
        self.chunks[datasets] = {f"{n[0]}-{n[-1]}": n for n in chunks(self.top.n_datasets, size, device)}
        settings = {
            "learner": stored_name(model.learner),
            "update": model.learner.rule._asdict(),
            "priors": prior.as_overrides(),
            "task": task.model_dump(mode="json"),
            **analysis.model_dump(include={"actions", "likelihood", "held_out", "starts"}),
        }
        if model.response and model.response.name != task.response:
            settings["response"] = stored_name(model.response)
        key = f"{model.learner.name}-{digest([settings, datasets])[:10]}"
        own_code = [source.file for source in model.sources]
        self.fit_settings[key] = settings | {"datasets": datasets, "own_code": own_code, "device": device}
        return key

    def _check_archive(self, archive: Archive) -> None:
        numbers = range(1, self.top.n_datasets + 1)
        truth = archive.datasets(numbers)[1]
        for name, analysis in self.analyses.items():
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
        for number in numbers:
            for model in FIT_FILES:
                archive.stored_fit(number, model)

    def _archived(self, numbers: Sequence[int], names: Sequence[str]) -> Settings:
        """Checksums stand for the archive's files, so that moving it makes nothing stale."""
        if not (archive := self.authors):
            return {}
        return {
            "archive_files": {
                path: self._checksum(archive.folder / path) for path in archive.files(numbers, names)
            }
        }

    def config(self, _: Wildcards) -> Settings:
        return self.whole

    def own_code(self, wildcards: Wildcards) -> Settings:
        return {"text": self.sources[f"inputs/{wildcards['name']}.py"].text}

    def datasets(self, wildcards: Wildcards) -> Settings:
        numbers = self.chunks[wildcards["key"]][wildcards["chunk"]]
        own = {"first": numbers[0], "last": numbers[-1], "seed": self.top.seed}
        return self.dataset_settings[wildcards["key"]] | own | self._archived(numbers, DATA_FILES)

    def fit(self, wildcards: Wildcards) -> Settings:
        settings = self.fit_settings[wildcards["key"]]
        return settings | {
            "count": len(self.chunks[settings["datasets"]][wildcards["chunk"]]),
            "seed": self.top.seed,
        }

    def analysis(self, wildcards: Wildcards) -> Settings:
        analysis, keys = self.analyses[wildcards["folder"]], self.fit_keys[wildcards["folder"]]
        models = {
            name: {
                "title": model.learner.title or name,
                "bic_parameters": count,
                "omitted_constant": 0.0 if analysis.prior_constant else prior.log_constant,
            }
            for name, (model, prior, count) in self.contenders[wildcards["folder"]].items()
        }
        chunks = self.chunks[self.fit_settings[keys[analysis.rivals[0]]]["datasets"]]
        return (
            {"name": wildcards["folder"].split("/")[-1], "models": models, "compare": list(analysis.rivals)}
            | analysis.model_dump(mode="json", include={"extends", "task", "held_out", "likelihood"})
            | {"fits": keys, "chunks": list(chunks)}
        )

    def trajectories(self, wildcards: Wildcards) -> Settings:
        name, example = wildcards["analysis"], self.top.example_dataset
        if name not in self.drawn:
            raise KeyError(name)
        task, keys = self.analyses[name].task, self.fit_keys[name]
        most = min(KEPT_TRAJECTORIES, self.top.n_datasets, 1_000_000 // (task.trials * task.arms**2))
        kept = sorted({*range(1, most + 1), example})
        models = {model: self.fit_settings[key] for model, key in keys.items()}
        datasets = next(iter(models.values()))["datasets"]
        chunks = [
            chunk for chunk, numbers in self.chunks[datasets].items() if any(n in numbers for n in kept)
        ]
        where = {"datasets": datasets, "fits": keys, "chunks": chunks}
        return {"models": models, "example_dataset": example, "kept": kept, "seed": self.top.seed} | where

    def schedule(self, _: Wildcards) -> Settings:
        drawn = {"example_dataset": self.top.example_dataset, "seed": self.top.seed}
        return {"task": self.top.task.model_dump(mode="json")} | (drawn if self.top.task.drift else {})

    def summary(self, _: Wildcards) -> Settings:
        return {"analyses": self.main}

    def claims(self, _: Wildcards) -> Settings:
        return {"analyses": self.main, "variations": self.varied}

    def robustness(self, _: Wildcards) -> Settings:
        if not self.varied:
            raise KeyError("robustness")
        return self.claims({})

    def archive(self, _: Wildcards) -> Settings:
        files = self._archived(range(1, self.top.n_datasets + 1), [*DATA_FILES, *FIT_FILES.values()])
        ours = ["as_published/fits.csv"] if "as_published" in self.main else []
        settings = {
            "n_datasets": self.top.n_datasets,
            "task": self.top.task.model_dump(mode="json"),
            "ours": ours,
        }
        return settings | {"archive_files": files["archive_files"]}

    def figure(self, wildcards: Wildcards) -> Settings:
        if wildcards.get("analysis") not in [None, *self.drawn]:
            raise KeyError(wildcards["analysis"])
        parameters = {name: value for name, value in wildcards.items() if name != "notebook"}
        return {"notebook": wildcards["notebook"], "parameters": parameters}

    def report(self, _: Wildcards) -> Settings:
        return {
            "descriptions": {folder.split("/")[-1]: one.description for folder, one in self.analyses.items()},
            "analyses": self.main,
            "drawn": self.drawn,
            "archive": bool(self.authors),
            "seed": self.top.seed,
        }
