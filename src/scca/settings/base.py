"""What all groups of settings share: strict keys, typed-in values and one-line errors."""

import difflib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from scca.messages.errors import InputError

# What other tools call a setting, where the spelling gives no hint of scca's word.
_OTHER_WORDS = {
    **dict.fromkeys(("batch", "covariate", "covariates", "adjust"), "confounders"),
    **dict.fromkeys(("metadata", "sheet"), "samples"),
    **dict.fromkeys(("components", "n_components", "ncomp"), "rank"),
    **dict.fromkeys(("out", "output", "directory"), "outdir"),
    "subject": "group",
    "threads": "cores",
}


def nearest(name: str, names: Iterable[str]) -> str | None:
    """The name that was most likely meant, if any is close."""
    name, names = name.lower().replace("-", "_"), list(names)
    if _OTHER_WORDS.get(name) in names:
        return _OTHER_WORDS[name]
    begun = [known for known in names if len(name) > 2 and known.startswith(name)]
    close = difflib.get_close_matches(name, begun or names, n=1, cutoff=0 if begun else 0.6)
    return close[0] if close else None


def split_commas(text: str) -> tuple[str, ...]:
    """The items of a comma-separated list. `rejoined` mends the names that this cuts."""
    return tuple(item.strip() for item in text.split(",") if item.strip())


def rejoined(items: Sequence[str], names: Iterable[str]) -> list[str]:
    """The items, with each run of them that spells one of `names`, as 1,2-diol does, made whole."""
    whole = {split_commas(name.casefold()): name for name in names if "," in name}
    folded, joined, start = tuple(item.casefold() for item in items), [], 0
    longest = max(map(len, whole), default=0)
    while start < len(items):
        runs = (folded[start : start + size] for size in range(longest, 0, -1))
        run = next((run for run in runs if run in whole), ())
        joined.append(whole[run] if run else items[start])
        start += len(run) or 1
    return joined


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return split_commas(value)
    return [] if value is None else [value] if isinstance(value, int | float) else value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


CommaSeparated = BeforeValidator(_split)
Names = Annotated[tuple[str, ...], CommaSeparated]
Whole = Annotated[int, BeforeValidator(_not_boolean)]
Count = Annotated[Whole, Field(ge=1)]
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]


class SettingsModel(BaseModel):
    """Frozen settings."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @field_validator("*")
    @classmethod
    def _from_home(cls, value: Any) -> Any:
        """No shell has expanded a ~ in a file. `Path.expanduser` fails on Excel's ~$ names."""
        return Path(os.path.expanduser(value)) if isinstance(value, Path) else value  # noqa: PTH111

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Check values from a file, a command line or Python, or raise a one-line `InputError`."""
        # Snakemake's --config leaves null as text.
        cleaned = {k: None if isinstance(v, str) and v == "null" else v for k, v in values.items()}
        try:
            return cls.model_validate(cleaned)
        except ValidationError as error:
            raise InputError(" ".join(cls._explain(error, cleaned).splitlines())) from None

    @classmethod
    def without_defaults(cls, values: Mapping[str, Any]) -> Self:
        """Values that were checked before. Reading any setting that they lack is an error."""
        settings = cls.model_construct(**{k: v for k, v in values.items() if k in cls.model_fields})
        for name in cls.model_fields.keys() - values.keys():
            del vars(settings)[name]
        return settings

    @classmethod
    def spellings(cls, values: Mapping[str, Any]) -> list[str]:
        """Every name that a setting can have."""
        return list(cls.model_fields)

    @classmethod
    def _explain(cls, error: ValidationError, values: Mapping[str, Any]) -> str:
        problems = error.errors()
        first = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
        # A table's setting is spelt NAME_SETTING.
        in_table = first["loc"][:1] == ("tables",)
        place = first["loc"][: 3 if in_table else 1]
        name = "_".join(map(str, place[1:])) if in_table else ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            close = nearest(name, cls.spellings(values))
            return f'Unknown setting "{name}".' + (f' Did you mean "{close}"?' if close else "")
        if first["type"] == "missing":
            return f'Setting "{name}" is required.'
        reasons = dict.fromkeys(
            problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            for problem in problems
            if problem["loc"][: len(place) or 1] == place
        )
        if not place:
            return next(iter(reasons))
        name = name if in_table else str(place[0])
        return f'Setting "{name}" cannot be {first["input"]!r}: {", or ".join(reasons)}.'
