"""The authors' archive (GitHub changbozhu/GHBF-mvBern): folders sim2/env1, sim2/env2, … of MATLAB files."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ghbf.base.locations import HOW_TO_GET_ARCHIVE
from ghbf.errors import InputError

DATA_FILES = ("Umab.mat", "rewards.mat")
FIT_FILES = {"ghbf": "miniGHBF_mvBernBrownian_fit_r.mat", "rw": "miniGHBF_RW_mvMAB-HP_fit_r.mat"}
_FIT_FIELDS = {"a", "freelogpmu", "maxLogJoint", "F", "resp_r", "prc_states"}
_REMEDY = f"\n{HOW_TO_GET_ARCHIVE}"


def _read(path: Path, variable: str) -> Any:
    from scipy.io.matlab import MatReadError, loadmat  # Slow to import, and most runs read no archive.

    try:
        with path.open("rb") as stream:
            return loadmat(stream, simplify_cells=True)[variable]
    except FileNotFoundError:
        raise InputError(f"{path} is missing.{_REMEDY}") from None
    except (OSError, ValueError, TypeError, KeyError, IndexError, RecursionError, MatReadError, zlib.error):
        raise InputError(f"{path} is not a MATLAB file with the variable '{variable}'.{_REMEDY}") from None


def stored_xi(fit: dict[str, Any]) -> NDArray:
    """A saved fit's ξ in our order. M1's first μ₂ is stored as cells 1_1, 2_1, 2_2; ours has 2_1 last."""
    xi = np.atleast_1d(fit["freelogpmu"])
    return xi[[*range(9), 10, 9, *range(11, 14)]] if len(xi) == 14 else xi


class Archive:
    def __init__(self, folder: Path) -> None:
        """`folder` is sim2 or its parent."""
        self.folder = (folder / "sim2" if (folder / "sim2").is_dir() else folder).resolve()
        if not (self.folder / "env1").is_dir():
            raise InputError(f"{folder} is not the authors' archive: it has no sim2/env1.{_REMEDY}")

    def files(self, numbers: Sequence[int], names: Sequence[str]) -> list[str]:
        """Those of the named files that these datasets have, relative to the folder."""
        wanted = (f"env{number}/{name}" for number in numbers for name in names)
        return [path for path in wanted if (self.folder / path).is_file()]

    def datasets(self, numbers: Sequence[int]) -> tuple[NDArray, ...]:
        """Their numbers (N), true probabilities and outcomes (N, T, 2), and rewards (N, T, 2)."""
        each = [self._dataset(number) for number in numbers]
        if len({outcomes.shape for _, outcomes, _ in each}) > 1:
            raise InputError(f"The datasets in {self.folder} differ in length.{_REMEDY}")
        return np.array(numbers), *map(np.array, zip(*each, strict=True))

    def _dataset(self, number: int) -> tuple:
        folder = self.folder / f"env{number}"
        if not folder.is_dir():
            raise InputError(
                f"{folder} is missing. Set n_datasets to {number - 1} or less, or restore the folder."
            )
        arms, rewards = _read(folder / "Umab.mat", "Umab"), _read(folder / "rewards.mat", "rewards")
        try:
            truth, outcomes = (np.column_stack([arms[f"{name}A"], arms[f"{name}B"]]) for name in ("mu", "u"))
            rewards = np.array(rewards, dtype=float).T
            sound = rewards.shape == outcomes.shape == truth.shape and np.isin(outcomes, (0, 1)).all()
        except (KeyError, IndexError, TypeError, ValueError):
            sound = False
        if not sound or not np.isfinite(rewards).all():
            raise InputError(
                f"{folder}: Umab.mat and rewards.mat must hold two arms' 0/1 trials and rewards.{_REMEDY}"
            )
        return truth, outcomes.astype(np.int8), rewards

    def stored_fit(self, number: int, model: str) -> dict[str, Any] | None:
        """The authors' `fit_r` structure, if this copy has it."""
        path = self.folder / f"env{number}" / FIT_FILES[model]
        if not path.is_file():
            return None
        fit = _read(path, "fit_r")
        if not isinstance(fit, dict) or not set(fit) >= _FIT_FIELDS:
            raise InputError(f"{path} lacks the fields of a saved fit.{_REMEDY}")
        return fit
