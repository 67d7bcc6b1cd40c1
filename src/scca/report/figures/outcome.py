"""Figures of the held-out predictions."""

from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure

from scca.report.drawing import COLOURS, GREY, shortened
from scca.report.figures import colours
from scca.report.figures.samples import scatter
from scca.report.view import View
from scca.results.prediction import Prediction

_LINES = ("-", "--", ":", "-.")


def roc(view: View) -> Figure:
    """Each class against the rest."""
    figure = Figure((5.6, 3.6))
    axes = figure.subplots()
    for k, (name, curve) in enumerate(_prediction(view).roc.groupby(level=0, sort=False)):
        area = np.trapezoid(curve.sensitivity, curve.false_positive_rate)
        text = f"{shortened(str(name))}: AUC {area:.2f}"
        line = _LINES[k // len(COLOURS) % len(_LINES)]
        axes.plot(curve.false_positive_rate, curve.sensitivity, ls=line, label=text)
    axes.plot([0, 1], [0, 1], color=GREY, lw=0.6)
    axes.set(xlabel="false positive rate", ylabel="sensitivity", aspect="equal")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    return figure


def confusion(view: View) -> Figure:
    """How many samples of each class were taken for each class."""
    counts = _prediction(view).confusion
    names, side = list(map(shortened, counts.index)), 1.6 + 0.45 * len(counts)
    margin = 0.06 * max(map(len, names))
    figure = Figure((side + margin, side + 0.7 * margin))
    shares = counts.div(counts.sum(axis=1), axis=0)
    axes = figure.subplots()
    axes.pcolormesh(shares.to_numpy(), cmap="Blues", vmin=0, vmax=1)
    for (i, j), count in np.ndenumerate(counts):
        colour = "white" if shares.iloc[i, j] > 0.6 else "black"
        axes.text(j + 0.5, i + 0.5, f"{count:,}", ha="center", va="center", color=colour)
    ticks = np.arange(len(names)) + 0.5
    axes.set_xticks(ticks, names, rotation=45, ha="right")
    axes.set_yticks(ticks, names)
    axes.set(xlabel="predicted", ylabel="observed", ylim=(len(names), 0), aspect="equal")
    return figure


def predictions(view: View) -> Figure:
    """Each sample's number against its prediction."""
    prediction, figure = _prediction(view), Figure((4.4, 3.8))
    axes, name = figure.subplots(), shortened(prediction.outcome.name)
    marks = colours.with_legend(figure, [axes], None, len(prediction.held_out))
    scatter(axes, prediction.held_out[:, 0], prediction.outcome.values, marks)
    centre = float(np.nanmean(prediction.held_out))
    axes.axline((centre, centre), slope=1, color=GREY, lw=0.6)
    axes.set(xlabel=f"held-out prediction of {name}", ylabel=name)
    return figure


def survival(view: View) -> Figure:
    """Kaplan–Meier curves of the samples with lower and with higher held-out risk."""
    prediction, figure = _prediction(view), Figure((6.2, 3.6))
    axes = figure.subplots()
    for colour, line, (name, curve) in zip(
        COLOURS, _LINES, prediction.survival.groupby(level=0, sort=False), strict=False
    ):
        text = f"{name} ({curve.at_risk.iloc[0]:,})"
        axes.step(curve.time, curve.survival, where="post", color=colour, ls=line, label=text)
        censored = curve[curve.censored > 0][:: 1 + len(curve) // 300]
        axes.plot(censored.time, censored.survival, "|", color=colour, ms=5)
    axes.set(
        xlabel=shortened(prediction.outcome.name), ylabel="share without the event", ylim=(0, 1.03)
    )
    figure.legend(loc="outside right upper")
    return figure


def _prediction(view: View) -> Prediction:
    assert view.results.prediction, "there is an outcome"
    return view.results.prediction


BY_KIND: dict[str, dict[str, Callable[[View], Figure]]] = {
    "classes": {"roc": roc, "confusion": confusion},
    "number": {"predictions": predictions},
    "time": {"survival": survival},
}
