"""`scca check`."""

import argparse
from typing import Any

from scca.cli.options import add_analysis, with_configfile
from scca.messages.errors import counted, quoted
from scca.settings.analysis import Settings


def describe(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments, which are those of `scca run`."""
    add_analysis(parser)


def run(options: dict[str, Any]) -> None:
    """Read and prepare the tables, without fitting or writing anything."""
    settings = Settings.parse(with_configfile(options))
    from scca.analysis import require_feasible
    from scca.data.names import title
    from scca.io.reader.files import read_dataset, read_files
    from scca.lanes.split import make_split
    from scca.messages.notes import HEADINGS
    from scca.results.preparation_notes import preparation_notes

    tables, sheet = read_files(settings)
    for source, table in zip(settings.sources, tables, strict=True):
        name, turned = title(source.name), table.features_in_rows
        shape = _format_shape(len(table.samples), len(table.features))
        print(f"{name}: {table.name}: {shape}, features in {'rows' if turned else 'columns'}")
        print(f"  read as: {table.grid.how}")
        print(f"  samples: {quoted(table.samples, 3)}\n  features: {quoted(table.features, 3)}")
    if sheet:
        print(f"Sheet: {sheet.name}: {counted(len(sheet.samples), 'sample')}")
        print(f"  read as: {sheet.how}\n  columns: {quoted(sheet.cells, 8)}")
    data = read_dataset(settings, settings.ordered, (tables, sheet))
    file_sample_counts = [len(table.samples) for table in tables]
    del tables, table
    print(f"Matched: {counted(len(data.samples), 'sample')}")
    for matched, file_sample_count in zip(data.tables, file_sample_counts, strict=True):
        if (sample_count := int(matched.present.sum())) < file_sample_count:
            shape = _format_shape(sample_count, len(matched.features))
            print(f"  used from {title(matched.name)}: {shape}")
    split = make_split(data, settings, depth=0)
    notes = [*data.notes, *preparation_notes(data, split, settings)]
    for kind, heading in HEADINGS.items():
        if lines := [f"  {note}" for note in notes if note.kind == kind]:
            print(f"{heading}:", *lines, sep="\n")
    require_feasible(data, settings)
    print(f"Fit: method {settings.method}, rank {settings.rank}, {split.count} folds")


def _format_shape(sample_count: int, feature_count: int) -> str:
    return f"{counted(sample_count, 'sample')} × {counted(feature_count, 'feature')}"
