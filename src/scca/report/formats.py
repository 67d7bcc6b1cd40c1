"""Tables and summaries as TSV, JSON and a workbook."""

import io
import json
import math
from collections.abc import Mapping
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter

from scca.evaluation.significance import LEVEL

# A longer table of features keeps only the selected and the discovered in the workbook.
WORKBOOK_FEATURES = 20_000
# A table that is longer still is left to its TSV file, as nobody scrolls through it.
WORKBOOK_ROWS = 25_000
MANY_ROWS, DIGITS = 2000, 12


def as_tsv(table: pd.DataFrame) -> str:
    """Names are quoted only if they hold a tab, a quote or a line break."""
    unsigned_zeros = {name: table[name] + 0 for name in table.select_dtypes("number")}
    table = table.assign(**unsigned_zeros)
    if len(table) > MANY_ROWS:
        return table[:0].to_csv(sep="\t", lineterminator="\n") + _format_rows(table)
    return table.to_csv(sep="\t", float_format=f"%.{DIGITS}g", lineterminator="\n")


def _format_rows(table: pd.DataFrame) -> str:
    """Arrow does this many times as fast as pandas. Its own writer would quote every name."""
    cells = [_format_texts(table.index.to_series())]
    for _, column in table.items():
        cells.append(
            _format_numbers(column) if column.dtype.kind in "fi" else _format_texts(column)
        )
    rows = pc.binary_join_element_wise(*cells, "\t", null_handling="replace")
    return "\n".join([*rows.to_pylist(), ""])


def _format_texts(column: pd.Series) -> pa.Array:
    texts = pa.array(column.astype(str).to_numpy(object), pa.string(), column.isna().to_numpy())
    escaped = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, '["\t\r\n]'), escaped, texts)


def _format_numbers(column: pd.Series) -> pa.Array:
    values = column.to_numpy(float)
    exponents = np.floor(np.log10(np.abs(values), where=values != 0, out=np.zeros(len(values))))
    units = 10 ** (DIGITS - 1 - exponents.clip(-250, DIGITS - 1))
    return pa.array(np.rint(values * units) / units, from_pandas=True).cast(pa.string())


def as_json(value: Any) -> str:
    """Strict JSON, with null for NaN."""

    def plain(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: plain(member) for key, member in item.items()}
        if isinstance(item, list):
            return [plain(member) for member in item]
        return None if isinstance(item, float) and math.isnan(item) else item

    return json.dumps(plain(value), indent=2, ensure_ascii=False) + "\n"


def as_workbook(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """One sheet for each table. Every name is a text cell, never a formula, link or date."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as workbook:
        bold = workbook.add_format({"bold": True})
        for name, whole in sheets.items():
            table = whole
            if whole.index.name == "feature" and len(whole) > WORKBOOK_FEATURES:
                selected = whole.filter(regex="^(weight|component)_").any(axis=1)
                table = whole[selected | (whole.filter(regex="^q_value_") <= LEVEL).any(axis=1)]
            if len(table) > WORKBOOK_ROWS:
                table = pd.DataFrame(
                    index=pd.Index(
                        [f"This table has {len(table):,} rows. See {name}.tsv."], name=""
                    )
                )
            sheet = workbook.add_worksheet(name)
            sheet.freeze_panes(1, 1)
            sheet.set_column(0, table.shape[1], 20)
            _write_cells(sheet, table, bold)
    return content.getvalue()


def _write_cells(sheet: Any, table: pd.DataFrame, bold: Any) -> None:
    for column, (heading, values) in enumerate(
        [(table.index.name, table.index.astype(str)), *table.items()]
    ):
        sheet.write_string(0, column, str(heading), bold)
        write = sheet.write_number if values.dtype.kind in "fiu" else sheet.write_string
        for row, value in compress(enumerate(values.tolist(), start=1), pd.notna(values)):
            write(row, column, value)
