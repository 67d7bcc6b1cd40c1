"""The settings that say which files to read, and how."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import field_validator, model_validator

from scca.messages.errors import quoted
from scca.settings.base import Names, SettingsModel
from scca.settings.tables import PAIR, Separator, Source, flattened, nested, own_settings


class TablesModel(SettingsModel):
    """Settings with a `tables` field, whose own settings can also be spelt NAME_SETTING."""

    table_model: ClassVar[type[Source]] = Source

    @model_validator(mode="before")
    @classmethod
    def _gather_tables(cls, values: Any) -> Any:
        return nested(values, own_settings(cls.table_model))

    @classmethod
    def spellings(cls, values: Mapping[str, Any]) -> list[str]:
        """Every name that a setting can have, for these tables."""
        own = own_settings(cls.table_model)
        names = dict.fromkeys([*nested(values, own)["tables"], *PAIR])
        return [*cls.model_fields, "names", *(f"{name}_{s}" for name in names for s in own)]

    def flat(self) -> dict[str, Any]:
        """The settings as JSON with one level, which `parse` takes back."""
        return flattened(self.model_dump(mode="json"))


class Reading(TablesModel):
    """What an analysis and the application of its model both read."""

    tables: dict[str, Source]
    """Each table's name, and its settings."""
    samples: Path | None = None
    """A sample sheet: one row for each sample."""
    group: str | None = None
    """The column of the sample sheet that names subjects or families, whose rows stay together."""
    time: str | None = None
    """The column of the sample sheet that orders a series, whose neighbours are dependent."""
    confounders: Names = ()
    """Columns of the sample sheet to adjust the tables for, comma-separated."""
    outcome: str | None = None
    """The column of the sample sheet to predict: classes, a number or, with event, a time."""
    event: str | None = None
    """The column that says whether the outcome's time ended in the event: 1 or 0, dead or alive."""
    event_value: str | None = None
    """The value of event that means that the event happened; other known values are censored."""
    censoring_time: str | None = None
    """A second column of the sample sheet, with the times of the censored samples."""
    outcome_kind: Literal["auto", "classes", "number"] = "auto"
    """What the outcome is; auto takes text, and up to six whole numbers, for classes."""
    categorical: Names = ()
    """Columns of the sample sheet whose cells are labels as written, comma-separated."""
    linear: Names = ()
    """Numeric confounders to adjust for by a straight line only, comma-separated."""
    exclude: Names = ()
    """Features to leave out of any table, comma-separated."""
    missing_code: Names = ()
    """Further cell values that mean "missing", such as -999, comma-separated."""
    id_pattern: str | None = None
    """A regular expression that cuts every file's sample ids to their common part, as ^.{12}."""
    samples_id_column: str | None = None
    """The column of the sample sheet that holds the ids, by its name or its number."""
    samples_separator: Separator = "auto"
    """What stands between the cells of the sample sheet."""
    samples_worksheet: str | None = None
    """The worksheet that holds the sample sheet; by default the first visible one."""

    @property
    def sources(self) -> list[Source]:
        """The tables."""
        return list(self.tables.values())

    @property
    def sheet(self) -> Source:
        """The sample sheet, with the settings that belong to it."""
        return Source(
            name="samples",
            path=self.samples,
            id_column=self.samples_id_column,
            separator=self.samples_separator,
            worksheet=self.samples_worksheet,
        )

    @property
    def paths(self) -> list[Path]:
        """The files of the tables and the sheet."""
        return [source.path for source in (*self.sources, self.sheet) if source.path]

    @field_validator("id_pattern")
    @classmethod
    def _is_a_pattern(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"it should be a regular expression ({error})") from None
        return pattern

    @field_validator("event_value", mode="before")
    @classmethod
    def _format_boolean(cls, value: Any) -> Any:
        """YAML reads `yes` and `true` as booleans."""
        return str(value) if isinstance(value, bool) else value

    @model_validator(mode="after")
    def _has_its_files(self) -> Self:
        for name in (name for name, table in self.tables.items() if table.path is None):
            if name in PAIR:
                raise ValueError(f'Setting "{name}" is required.')
            raise ValueError(f'The table {quoted([name])} has no file. Give it a "path".')
        for name in (
            "confounders",
            "categorical",
            "linear",
            "group",
            "time",
            "outcome",
            "colour_by",
        ):
            if self.samples is None and getattr(self, name, None):
                raise ValueError(f'"{name}" names columns of a sample sheet. Set "samples".')
        if self.outcome is None and (self.event or self.outcome_kind != "auto"):
            raise ValueError('"event" and "outcome_kind" describe an outcome. Set "outcome".')
        for name in ("event_value", "censoring_time"):
            if self.event is None and getattr(self, name) is not None:
                raise ValueError(f'"{name}" describes a survival outcome. Set "event".')
        if self.event and self.outcome_kind != "auto":
            raise ValueError('With "event" the outcome is a time. Leave out "outcome_kind".')
        return self


class ApplySettings(Reading):
    """How to score new samples with a stored model."""

    model: Path
    """The model.h5 of an analysis."""
    allow_missing: bool = False
    """Go on without features that the model needs."""
    rescale: bool = False
    """Standardise the new tables on their own samples, if they are on another scale."""
