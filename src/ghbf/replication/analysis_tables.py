"""Reading one analysis's folder of results."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from ghbf.base.status import tally
from ghbf.errors import InputError
from ghbf.results.folder import read_json
from ghbf.results.tables import ok_rows, read_table
from ghbf.task.schedule import Task


def read_task(results: Path | str) -> Task:
    return Task(**_read_json(Path(results, "task.json")))


def _read_json(path: Path) -> dict:
    if not isinstance(content := read_json(path), dict):
        raise InputError(
            f"{path} is missing or damaged. Run 'ghbf run' first, or point at another results folder."
        )
    return content


def phase_columns(kind: str, count: int) -> list[str]:
    """The columns of measures.csv for so many 'opposed' or 'aligned' phases. The first is always there."""
    return [f"correlation_change_{kind}", *(f"correlation_change_{kind}_{n}" for n in range(2, count + 1))]


class AnalysisTables:
    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self.settings = _read_json(self.folder / "analysis.json")
        self.name: str = self.settings["name"]
        self.title: str = self.settings.get("title", self.name)
        self._tables: dict[str, pd.DataFrame] = {}
        self.task = Task(**self.settings["task"])
        self.rivals: list[str] = self.settings["compare"]

    def label(self, model: str) -> str:
        """Such as 'M1, GHBF'. A model that is not one of the two compared has no number."""
        number = f"M{self.rivals.index(model) + 1}, " if model in self.rivals else ""
        return number + self.settings["models"][model]["title"]

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            self._tables[name] = read_table(self.folder / f"{name}.csv")
        return self._tables[name].copy()

    def using(self, **tables: pd.DataFrame) -> "AnalysisTables":
        """The same analysis, with these tables, as a notebook has them, in place of its files."""
        other = AnalysisTables(self.folder)
        other._tables = self._tables | tables
        return other

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """M1 against M2 on every dataset, failures included."""
        table = self.table("comparison")
        return table[table["model_2"] == self.rivals[1]].set_index("dataset")

    def paired(self, name: str, column: str) -> pd.DataFrame:
        """A column of a table, for M1 and M2 side by side, on the datasets where both fits are `ok`."""
        wide = self.table(name).pivot(index="dataset", columns="model", values=column)
        return wide.loc[ok_rows(self.comparison).index.intersection(wide.index), self.rivals]

    def coverage(self) -> str:
        """How many datasets a comparison uses, and why it leaves any out."""
        used, total = len(ok_rows(self.comparison)), len(self.comparison)
        failures = tally(self.comparison["status"])
        return f"{used:,} of {total:,} datasets (left out: {failures})" if failures else f"{total:,} datasets"

    def example(self) -> pd.DataFrame:
        """M1 on the example dataset, a row a trial, without the columns that it has no values for."""
        table = self.table("example")
        if table["dataset"].nunique() != 1:
            kept = pd.read_parquet(self.folder / "trajectories.parquet", columns=["dataset"])[
                "dataset"
            ].unique()
            raise InputError(
                f"Choose one dataset whose trials were kept: {', '.join(map(str, kept[:3]))}, …, {kept[-1]}. "
                "For another, run again with --set example_dataset=NUMBER."
            )
        mine = table[table["model"] == self.rivals[0]].set_index("trial")
        return mine.drop(
            columns=[c for c in mine if mine[c].isna().all() and c.startswith(("tendency", "volat", "corr"))]
        )

    def example_regret(self) -> float:
        """NaN if the example's fit failed."""
        fits = self.table("fits").set_index(["dataset", "model"])
        return fits.loc[(self.example()["dataset"].iloc[0], self.rivals[0]), "regret"]


def grouped_by_base(details: pd.DataFrame) -> pd.DataFrame:
    """The rows of robustness_details.csv, each analysis followed by its variations."""
    base = details["extends"].where(details["variation"]).fillna(details["analysis"])
    return details.iloc[pd.factorize(base)[0].argsort(kind="stable")]
