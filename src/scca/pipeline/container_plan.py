"""The plan of a module that names one file, which may hold several tables.

Another rule may make the file, so its tables are known only after the checkpoint. Until then two
placeholder tables stand for them. The tables follow from the file's content, whose hash is the
artifacts' wildcard.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scca.messages.errors import InputError, one_line_exit, quoted
from scca.pipeline import folder
from scca.pipeline.containers import unpacked
from scca.pipeline.deferred import DeferredPlan
from scca.pipeline.plan import Plan, analysis_settings
from scca.settings.analysis import Settings
from scca.settings.tables import TableSettings, own_settings


def has_single_path(config: Mapping[str, Any]) -> bool:
    """Return whether `config` sets `x`, and nothing else that determines the tables."""
    other_keys = ("y", "y_path", "more", "tables", "names", "x_modality")
    return bool(config.get("x")) and not any(map(config.get, other_keys))


@dataclass(frozen=True)
class ContainerPlan(DeferredPlan):
    """A deferred plan whose `settings` have the placeholder tables.

    Attributes:
        named_settings: the NAME_SETTING entries of the config, for tables not yet known.
        load_settings: opens the file, and returns the settings with its tables.
    """

    named_settings: Mapping[str, Any]
    load_settings: Callable[[], Settings]

    @classmethod
    def from_config(
        cls, config: dict[str, Any], survey: Callable[[Settings], Any], checkpoints: Any
    ) -> "ContainerPlan":
        """Check every setting that does not depend on the tables' names."""
        suffixes = tuple(f"_{name}" for name in own_settings(TableSettings))
        named_keys = {key for key in config if key.endswith(suffixes)} - {*Settings.spellings({})}
        other_settings = {key: config[key] for key in config.keys() - named_keys}
        placeholder_settings = analysis_settings(unpacked(other_settings | {"y": config["x"]}))

        def load_settings() -> Settings:
            config.update(unpacked(config))  # The jobs get this same dict.
            return analysis_settings(config)

        named_settings = {key: config[key] for key in named_keys}
        return cls(placeholder_settings, survey, checkpoints, named_settings, load_settings)

    @cached_property
    def final_settings(self) -> Settings:
        """The settings with the file's tables."""
        self.checkpoints.await_inputs.get()
        with one_line_exit():
            return self.load_settings()

    @property
    def outputs(self) -> list[str]:
        """The published files whose names do not include a table's."""
        return [str(self.settings.outdir / name) for name in folder.outputs([])]

    def get_table_target(self, wildcards: Any) -> str:
        """Return the report's marker, or exit if the file has no table `wildcards.table`."""
        table_names = self.final_settings.tables
        with one_line_exit():
            if wildcards.table not in table_names:
                raise InputError(
                    f"{self.settings.sources[0].file}: it has no table "
                    f"{quoted([wildcards.table])}. Use one of {quoted(table_names, 12)}."
                )
        return self.target(wildcards)

    def settings_of(self, stage: str) -> Callable[[Any], dict[str, Any]]:  # type: ignore[override]
        """Return a params function that gives the stage's settings after the checkpoint."""
        return lambda wildcards: Plan(self.final_settings, self.survey).settings_of(stage)

    def _values(self, names: Iterable[str]) -> dict[str, Any]:
        names = list(names)
        suffixes = tuple(name.removeprefix("{}") for name in names if name.startswith("{}"))
        named_values = {
            key: str(value) for key, value in self.named_settings.items() if key.endswith(suffixes)
        }
        return super()._values(names) | named_values
