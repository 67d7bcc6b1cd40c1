"""Resolve a name to a modality of a MuData or Cell Ranger file."""

from collections.abc import Mapping

from scca.messages.errors import InputError, quoted
from scca.settings.tables import Source, file_stem


def find_modality(name: str, modalities: Mapping[str, str]) -> str | None:
    """Return the value of `modalities` that `name` denotes, or None unless exactly one matches.

    `name` is a modality as the file spells it, or its table name. Stored models may have that
    table name as `file_stem` truncates it.
    """
    if name in modalities.values():
        return name
    for normalize in (str, file_stem):
        matches = [
            modality
            for table_name, modality in modalities.items()
            if name.casefold() in (normalize(table_name).casefold(), modality.casefold())
        ]
        if len(matches) == 1:
            return matches[0]
    return None


def select_modality(source: Source, modalities: Mapping[str, str], defaults: list[str]) -> str:
    """Return the modality of `source`: its setting, else the only default, else its table name."""
    requested = source.modality or (defaults[0] if len(defaults) == 1 else source.name)
    if (modality := find_modality(requested, modalities)) is None:
        problem = f"has no modality {quoted([requested])}" if source.modality else ""
        raise InputError(
            f"{source.file.name} {problem or 'holds several tables'}. "
            f"Set {source.setting('modality')} to one of {quoted(modalities, 12)}."
        )
    return modality
