"""`scca apply`."""

import argparse
import sys
from typing import Any

from scca.cli.options import add_option, add_settings, add_tables, typed_path
from scca.messages.errors import SAYS, InputError
from scca.pipeline import folder, record
from scca.settings.reading import ApplySettings
from scca.settings.tables import PAIR

OUTPUTS = ("scores.tsv", "predictions.tsv", "summary.json")


def describe(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("model", type=typed_path, metavar="MODEL", help="An analysis's model.h5.")
    add_tables(parser, ApplySettings)
    add_settings(parser, ApplySettings, skip=["model"])
    text = "A folder for the results; without it, the predictions and scores are printed."
    add_option(parser, "-o", "--outdir", type=typed_path, help=text)


def run(options: dict[str, Any]) -> None:
    """Score the samples, and report each pair's test if several tables are given."""
    if "x" not in options:
        raise InputError("Give the table of new samples after the model.")
    files = [*(options.pop(role, None) for role in PAIR), *options.pop("more", ())]
    if outdir := options.pop("outdir", None):
        if (outdir / "model.h5").exists() or record.recorded(outdir).keys() - set(OUTPUTS):
            raise InputError(f"{outdir}: this holds an analysis's results. Choose another folder.")
        inputs = [typed_path(path) for path in (*files, options.get("samples")) if path]
        folder.require_safe(outdir, inputs, OUTPUTS)
    from scca.api.applying import MAX_MISSING_WEIGHT, apply
    from scca.io.atomic import write_text
    from scca.report import wording
    from scca.report.formats import as_json, as_tsv

    found = apply(options.pop("model"), *files, **options)
    lines = list(map(str, found.notes))
    summary: dict[str, Any] = {"n_samples": len(found.scores)}
    if (pairs := found.pairs) is not None:
        # A note says why these have no figures.
        untested = pairs.filter(["missing_weight"]).gt(MAX_MISSING_WEIGHT).any(axis=1)
        lines += wording.replication(pairs[~untested.to_numpy()])
        summary |= (pairs.reset_index() if "table" in pairs else pairs).to_dict("list")
    if found.performance is not None:
        lines += wording.performance(found.performance)
        summary["prediction"] = found.performance.reset_index().to_dict("records")
    for line in lines:
        _say(line)
    if not outdir:
        print(
            as_tsv(
                found.scores if found.predictions is None else found.predictions.join(found.scores)
            ),
            end="",
        )
        return
    with record.replacing(outdir, _say) as draft:
        write_text(draft / "scores.tsv", as_tsv(found.scores))
        if found.predictions is not None:
            write_text(draft / "predictions.tsv", as_tsv(found.predictions))
        write_text(
            draft / "summary.json", as_json(summary | {"notes": list(map(vars, found.notes))})
        )


def _say(line: str) -> None:
    print(SAYS + line, file=sys.stderr)
