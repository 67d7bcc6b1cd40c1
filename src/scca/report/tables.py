"""The tables and the summary that an analysis publishes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from scca.report import wording
from scca.report.figures.samples import cluster_table
from scca.report.view import View
from scca.results.prediction import TOGETHER
from scca.results.results import Results, numbered


def tables(view: View) -> dict[str, pd.DataFrame]:
    """Every table, by the name of its file."""
    results = view.results
    weights = {
        f"weights_{name}": pd.DataFrame(
            numbered("component", fitted.weights), pd.Index(fitted.names, name="feature")
        )
        for name, fitted in results.model.tables.items()
    }
    return {
        "pairs": results.pairs,
        **weights,
        **{f"features_{name}": results.features(name) for name in results.model.tables},
        "scores": results.scores,
        "heldout_scores": results.heldout_scores,
        "associations": results.associations,
        "candidates": results.candidates,
        "network": results.network,
        **({} if results.model.is_pair else {"agreement": results.agreement}),
        **({"clusters": _flat(cluster_table(view))} if results.n_components else {}),
        **_of_the_outcome(results),
    }


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis([f"{name}: {feature}" for name, feature in table], axis=1)


def _of_the_outcome(results: Results) -> dict[str, pd.DataFrame]:
    if not (found := results.prediction):
        return {}
    weights = found.weights.add_prefix("weight_") if found.outcome.classes else found.weights
    sheets = {
        "prediction": found.table,
        "heldout_predictions": results.heldout_predictions,
        "predictor_weights": weights.reset_index("feature"),
    }
    if found.outcome.classes:
        return sheets | {"confusion": found.confusion, "roc": found.roc}
    return sheets | ({"survival": found.survival} if found.outcome.kind == "time" else {})


def _prediction_summary(results: Results) -> dict[str, Any]:
    if not (found := results.prediction):
        return {}
    outcome, table = found.outcome, found.table
    together = {row.measure: row.value for row in table.loc[[TOGETHER]].itertuples()}
    confusion = {"classes": outcome.classes, "confusion": found.confusion.to_numpy().tolist()}
    return {
        "outcome": {
            "name": outcome.name,
            "kind": outcome.kind,
            "weight": results.outcome_weight,
            "finding": results.outcome_finding,
            "p_value": found.p_value,
            "n_discoveries": {
                name: len(results.discoveries(name, "outcome")) for name in results.profiles
            },
            **together,
            **(confusion if outcome.classes else {}),
            "prediction": table.reset_index().to_dict("records"),
        }
    }


def summary(results: Results, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The content of summary.json."""
    return {
        "method": settings["method"],
        "n_samples": len(results.samples),
        "n_components": results.n_components,
        "finding": results.finding,
        "association_p_value": results.association_p_value,
        **results.pairs.drop(columns=["interval_low", "interval_high"]).to_dict("list"),
        "heldout_interval": results.heldout_interval.tolist(),
        "n_selected": {name: len(fitted.used) for name, fitted in results.model.tables.items()},
        "candidate": results.candidate,
        "identified_together": wording.joint_pairs(results),
        "taking_part": results.taking_part,
        "dense_tables": results.dense_tables,
        "agreement": results.agreement.reset_index().to_dict("records"),
        **_prediction_summary(results),
        "converged": results.converged,
        **({"certified": results.converged} if settings["method"] == "exhaustive" else {}),
        **({"losses": results.losses} if results.losses else {}),
        "remarks": results.remarks,
        "extreme_samples": np.delete(results.samples, results.fitted_rows).tolist(),
        "notes": [vars(note) for note in results.notes],
        "settings": dict(settings),
        "versions": wording.versions(),
    }
