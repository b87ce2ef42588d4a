"""Reading YAML settings, and turning what is wrong with them into a message that names the key."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from ghbf.base import limits
from ghbf.errors import InputError, suggest


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number, not true or false")
    return value


Number = Annotated[float, BeforeValidator(_not_a_flag)]
Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Variance = Annotated[Number, Field(ge=0, le=1e6)]


class Section(BaseModel):
    """A mapping in a settings file. Unknown keys are refused; `null` means the key's default."""

    model_config = ConfigDict(allow_inf_nan=False, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError(f"give a mapping with keys from {', '.join(cls.model_fields)}, not {given!r}")
        for key in given:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        # A null is kept where it is the default, so that it shows as given: `fixed: null` has a meaning.
        return {k: v for k, v in given.items() if v is not None or cls.model_fields[k].default is None}


class PriorSetting(Section):
    """A Gaussian on ξ, or in natural units a list of `values`, or one that is `fixed`. The later wins."""

    mean: Number | list[Number] | None = None
    variance: Variance | list[Variance] | None = None
    fixed: Number | list[Number] | None = None
    shared: bool | None = None
    values: Annotated[list[Number], Field(min_length=1, max_length=limits.LISTED_VALUES)] | None = None
    weights: list[Annotated[Number, Field(gt=0)]] | None = None


Checked = TypeVar("Checked", bound=Section)


def validate(section: type[Checked], given: Any, where: str = "") -> Checked:
    """Check `given`, which stands at the dotted key `where`."""
    try:
        return section.model_validate(given)
    except ValidationError as invalid:
        problems: dict[str, str] = {}
        # A number-or-list fails once for each form. The complaint about the form it has is the useful one.
        for error in sorted(invalid.errors(), key=lambda error: error["type"].endswith("_type")):
            key, node = where, given
            for part in error["loc"]:
                if isinstance(node, list) and isinstance(part, int):
                    key, node = f"{key}, entry {part + 1}", node[part]
                elif isinstance(node, dict) and (part in node or error["type"] == "missing"):
                    key, node = f"{key}.{part}".lstrip("."), node.get(part)
            message = error["msg"].removeprefix("Value error, ").replace("Input should be", "it must be")
            if error["type"] not in ("value_error", "missing"):
                message += f", not {str(error['input'])[:60]}"
            problems.setdefault(key.split(",")[0], f"{key}: {message}".lstrip(": ").rstrip(".") + ".")
        raise InputError("\n".join(problems.values())) from None


def without_nulls(given: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in given.items() if value is not None}


def merge(base: Any, change: Any) -> Any:
    """Mappings merge key by key, at every depth. Anything else, `null` included, replaces."""
    if not (isinstance(base, Mapping) and isinstance(change, Mapping)):
        return change
    return dict(base) | {key: merge(base.get(key), value) for key, value in change.items()}


def check_size(settings: Any, name: str) -> None:
    """With YAML's aliases a short file can hold itself, or billions of values."""
    level, count = [settings], 0
    for _ in range(limits.SETTINGS_DEPTH + 1):
        groups = [
            node.values() if isinstance(node, Mapping) else node
            for node in level
            if isinstance(node, Mapping | list | tuple)
        ]
        if (count := count + sum(map(len, groups))) > limits.SETTINGS_VALUES:
            raise InputError(f"{name} holds more than the limit of {limits.SETTINGS_VALUES:,} values.")
        level = [child for group in groups for child in group]
    if level:
        raise InputError(f"{name} is nested deeper than the limit of {limits.SETTINGS_DEPTH} levels.")


def read_small(
    path: Path, limit: int | None = None, if_unreadable: str = "Check the path.", if_larger: str = ""
) -> bytes:
    """A file of at most `limit` bytes: by default, one of settings or code. The texts are remedies."""
    limit = limits.SETTINGS_BYTES if limit is None else limit
    try:
        with path.open("rb") as stream:
            content = stream.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {if_unreadable}") from None
    if len(content) > limit:
        raise InputError(f"{path} is larger than the limit of {limit:,} bytes. {if_larger}".rstrip())
    return content


def _parse(content: bytes | str, name: str) -> Any:
    try:
        parsed = YAML(typ="safe", pure=True).load(content)
    except RecursionError:
        raise InputError(
            f"{name} is nested deeper than the limit of {limits.SETTINGS_DEPTH} levels."
        ) from None
    except (YAMLError, ValueError, TypeError) as error:
        reason = str(error).split("To suppress this check")[0].strip()[:1000]
        raise InputError(f"{name} is not valid YAML. Correct it where shown:\n{reason}") from None
    check_size(parsed, name)
    return parsed


def read_settings(path: Path) -> dict[str, Any]:
    """A YAML file that holds a mapping, or nothing."""
    settings = _parse(read_small(path), str(path))
    if not isinstance(settings, dict | None):
        raise InputError(f"{path} must hold 'key: value' lines, with a space after each colon.")
    return settings or {}


def write_settings(settings: Mapping[str, Any], path: Path) -> None:
    writer = YAML(typ="safe", pure=True)
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.representer.ignore_aliases = lambda _: True
    writer.width = 1000
    writer.dump(dict(settings), path)


def nested(key: str, value: Any, existing: Any) -> dict[str, Any]:
    """A dotted key and its value as nested mappings. Names in `existing`, and of files, may hold dots."""
    parts = re.split(r"\.(?!py(?:\.|$))", key)
    known = (
        {alias: name for name in existing for alias in _aliases(name)}
        if isinstance(existing, Mapping)
        else {}
    )
    if not all(parts) or len(parts) > limits.SETTINGS_DEPTH:
        raise InputError(f"'{key[:100]}' is not a dotted key, such as task.block_length.")
    length = next((n for n in range(len(parts), 1, -1) if ".".join(parts[:n]) in known), 1)
    first = ".".join(parts[:length])
    name = known.get(first, first)
    rest = ".".join(parts[length:])
    return {name: nested(rest, value, existing[name] if first in known else None) if rest else value}


def _aliases(name: Any) -> set[str]:
    """A model's file goes by its path, its name or its stem."""
    return {name, Path(name).name, Path(name).stem} if str(name).endswith(".py") else {str(name)}


def read_assignment(text: str) -> tuple[str, Any]:
    """KEY=VALUE, with the value in YAML."""
    key, equals, value = text.partition("=")
    if not (equals and value.strip()):
        raise InputError(
            f"--set takes KEY=VALUE, such as n_datasets=20 or robustness=null, not '{text[:100]}'."
        )
    return key.strip(), _parse(value, f"The value of --set {key}")
