"""Large tables are written by Arrow, and must have the very bytes that pandas gives them."""

import numpy as np
import pandas as pd
import pytest

from ghbf.results import quick_csv, tables

ROWS = 20_000
EDGES = [
    0.0,
    -0.0,
    1.0,
    -3.0,
    1e-4,
    9.999e-5,
    1e-5,
    1e9,
    1e9 + 1,
    1e15,
    1e16,
    5e-324,
    np.inf,
    -np.inf,
    np.nan,
]


def awkward_table():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "any bits": random.integers(0, np.float64(np.inf).view(int), ROWS).view(float),
            "any size": random.normal(size=ROWS) * 10.0 ** random.integers(-8, 18, ROWS),
            "=rounded": (random.normal(size=ROWS) * 10.0 ** random.integers(0, 11, ROWS)).round(1),
            "edges, quoted": np.resize(EDGES, ROWS),
            "empty": np.nan,
            "whole": random.integers(-5, 10**12, ROWS),
            "whole or not": pd.array(np.resize([1, None, -2], ROWS), dtype="Int64"),
            "text": pd.array(
                np.resize(["a b", None, "", "=1+1", " é ", "'", "a\tb", "被试"], ROWS), dtype="str"
            ),
        }
    )


def written(table, path):
    tables.write_table(table, path)
    tables.write_table(table, path, append=True, threads=3)
    return path.read_bytes()


@pytest.mark.parametrize(
    ("added", "is_plain"),
    [({}, True), *[({"other": cell}, False) for cell in ("a,b", 'a"b', "a\nb", True, np.float32(0.1))]],
)
def test_the_bytes_are_those_of_pandas(added, is_plain, tmp_path, monkeypatch):
    table = awkward_table().assign(**added).head(ROWS if is_plain else 1000)
    assert quick_csv.is_plain(table) == is_plain
    monkeypatch.setattr(quick_csv, "_ROWS_AT_ONCE", 7000)
    quickly = written(table, tmp_path / "quick.csv")

    monkeypatch.setattr(tables, "_FEWEST_ROWS_FOR_ARROW", np.inf)
    assert quickly == written(table, tmp_path / "by_pandas.csv")
