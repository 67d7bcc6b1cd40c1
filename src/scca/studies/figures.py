"""The studies' figures."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scca.arrays import Matrix, safe_ratio
from scca.report.drawing import COLOURS, GREY, log_scale
from scca.studies.claims import Claim
from scca.studies.statistics import (
    ENOUGH,
    needs_by_sparsity,
    over_the_oracle,
    resampled,
    rows_needed,
    with_interval,
)

WIDTH = 9.5
AXES = {
    "n": "samples n",
    "p": "features p",
    "s": "sparsity s",
    "r": "rank r",
    "λ": "correlation λ",
    "λ₂": "residual correlation",
}


def weights_figure(table: pd.DataFrame, examples: dict[str, Matrix], seed: int) -> Figure:
    """The true and the estimated weights for one seed, beside the losses over all seeds."""
    truth = next(iter(examples.values()))[:, 0]
    panels = {"truth": truth} | {method: example[:, 1] for method, example in examples.items()}
    figure = Figure((WIDTH, 1.5 * len(panels) + 0.4))
    axes = figure.subplot_mosaic([[name, name, "losses"] for name in panels])
    for colour, (name, weights) in zip(_colours(panels, GREY), panels.items(), strict=True):
        unit = safe_ratio(weights, np.linalg.norm(weights)) * (-1) ** (weights @ truth < 0)
        used = np.flatnonzero(unit)
        axes[name].axhline(0, color=GREY, lw=0.6)
        axes[name].vlines(used, 0, unit[used], color=colour)
        axes[name].set(
            title=f"{name}, seed {seed}", ylabel="weight", xlim=(-3, len(unit)), ylim=(-0.7, 0.7)
        )
    axes[list(panels)[-1]].set_xlabel("feature of X")
    losses = axes["losses"]
    for k, (colour, method) in enumerate(zip(_colours(examples), examples, strict=True)):
        rows = table[table.method == method]
        median, low, high = with_interval(resampled(rows, "n", "angle")[1])[:, 0]
        losses.plot(np.full(len(rows), k - 0.12), rows.angle, ".", color=colour, alpha=0.5)
        losses.errorbar(k + 0.12, median, [[median - low], [high - median]], fmt="o", color=colour)
    losses.axhline(2, color=GREY, ls=":", label="orthogonal to the truth")
    losses.axhline(
        (table.s * np.log(table.p) / table.n).iloc[0], color="k", ls="--", label="s log p / n"
    )
    losses.set_xticks(range(len(examples)), list(examples))
    losses.set(
        ylabel="angle loss",
        title=f"{table.seed.nunique()} seeds",
        xlim=(-0.5, len(examples) - 0.5),
    )
    log_scale(losses.yaxis)
    _legend(figure)
    return figure


def rate_figure(table: pd.DataFrame, claim: Claim) -> Figure:
    """One panel for each sweep: median losses with their 95% bands, and the theory's rate."""
    sweeps = table.groupby(["sweep", "axis"], sort=False)
    rows = (len(sweeps) + 2) // 3
    figure = Figure((WIDTH, 2.7 * rows + 0.6))
    colours = dict(zip(table.method.unique(), _colours(table.method.unique()), strict=True))
    for k, ((name, axis), sweep) in enumerate(sweeps):
        axes = figure.add_subplot(rows, 3, k + 1)
        for method, own in sweep.groupby("method", sort=False):
            _band(axes, *resampled(own, axis, claim.loss), method, colours[method])
            if "precision_error" in own and own.precision_error.median() > 1e-9:
                errors = own.groupby(axis).precision_error.median()
                axes.plot(errors, ":", color=colours[method], label="‖(Ω̂Σ − I)θ‖², both tables")
        if claim.rate:
            axes.plot(
                claim.rate(sweep).groupby(sweep[axis]).median(), "k--", label=claim.rate_label
            )
        axes.set(title=name, ylabel=f"{claim.loss} loss")
        _log_axis(axes, axis, sweep[axis])
        log_scale(axes.yaxis)
    _legend(figure)
    return figure


def barrier_figure(table: pd.DataFrame) -> Figure:
    """Recovery over s and n for each method; the n that each needs; recovery along other sweeps."""
    figure = Figure((WIDTH, 6.6))
    top, bottom = figure.subfigures(2, squeeze=False)[:, 0]
    grid, others = table[table.axis == "n"], table[table.axis != "n"].groupby(["sweep", "axis"])
    grid = grid[grid.sweep == grid.sweep.iloc[0]]
    colours = dict(zip(table.method.unique(), _colours(table.method.unique()), strict=True))
    maps = top.subplots(1, grid.method.nunique(), squeeze=False)[0]
    needs, *curves = bottom.subplots(1, 1 + len(others), squeeze=False)[0]
    for k, (axes, (method, rows)) in enumerate(
        zip(maps, grid.groupby("method", sort=False), strict=True)
    ):
        means = rows.pivot_table("recovery", "n", "s")
        axes.pcolormesh(
            _edges(means.columns), _edges(means.index), means, cmap="Blues", vmin=0, vmax=1.9
        )
        for (n, s), value in means.stack().items():
            axes.text(s, n, f"{value:.2f}", ha="center", va="center", fontsize=7)
        axes.set(title=f"{method}: mean recovery", ylim=_edges(means.index)[[0, -1]])
        needed = np.array([with_interval(rows_needed(rows[rows.s == s])) for s in means.columns])
        reached = np.isfinite(needed[:, 0])
        middle, low, high = needed[reached].T.clip(max=2 * grid.n.max())
        bars = [(middle - low).clip(0), (high - middle).clip(0)]
        needs.errorbar(
            means.columns[reached] * 1.02**k,
            middle,
            bars,
            fmt="o-",
            color=colours[method],
            label=method,
        )
    unit = (np.log(grid.p + grid.m) / grid["λ"] ** 2).groupby(grid.s).median()
    for axes in (*maps, needs):
        axes.plot(unit * unit.index, "k--", lw=1, label="s log(p+m) / λ²")
        axes.plot(unit * unit.index**2, "k:", lw=1, label="s² log(p+m) / λ²")
        axes.set(ylabel=AXES["n"])
        _log_axis(axes, "s", grid.s)
        log_scale(axes.yaxis, () if axes is needs else grid.n.unique())
    needs.set_title(f"samples needed for a recovery of {ENOUGH}")
    for axes, ((name, axis), sweep) in zip(curves, others, strict=True):
        for method, rows in sweep.groupby("method", sort=False):
            _band(axes, *resampled(rows, axis, "recovery", mean=True), method, colours[method])
        axes.plot(
            (sweep.s / sweep.p).groupby(sweep[axis]).median(), color=GREY, label="guessing, s/p"
        )
        axes.plot(sweep.groupby(axis)["λ"].median(), "-.", color=GREY, label="λ, by its formula")
        axes.set(title=name, xlabel=AXES[axis], ylabel="mean recovery", ylim=(0, 1.03))
    _legend(figure)
    return figure


def logarithm_figure(table: pd.DataFrame, claim: Claim) -> Figure:
    """One panel for each sweep: each method's mean loss over the oracle's, against log(p/s)."""
    figure, sweeps = Figure((WIDTH, 3.4)), table.groupby("sweep", sort=False)
    methods = [method for method in table.method.unique() if method != "oracle"]
    for axes, (name, sweep) in zip(
        figure.subplots(1, len(sweeps), squeeze=False)[0], sweeps, strict=True
    ):
        for method, colour in zip(methods, _colours(methods), strict=True):
            if (sweep.method == method).any():
                _band(axes, *over_the_oracle(sweep, method, claim.loss), method, colour)
        axes.axhline(1, color=GREY, lw=0.6)
        axes.set(title=name, xlabel="log(p/s)", ylabel="loss over the oracle's", ylim=(0, None))
    _legend(figure)
    return figure


def law_figure(table: pd.DataFrame) -> Figure:
    """The n that each method needs against s, beside lines of slope 1 and 2."""
    figure, methods = Figure((6.5, 4.2)), table.method.unique()
    axes, s = figure.subplots(), np.unique(table.s)
    for method, colour in zip(methods, _colours(methods), strict=True):
        _band(axes, *needs_by_sparsity(table[table.method == method]), method, colour)
    for power, line in ((1, "k--"), (2, "k:")):
        axes.plot(s, 2 * table.n.min() * (s / s[0]) ** power, line, lw=1, label=f"slope {power}")
    axes.set(ylabel=f"samples for a recovery of {ENOUGH}")
    _log_axis(axes, "s", table.s)
    log_scale(axes.yaxis)
    _legend(figure)
    return figure


def _colours(names: Iterable[str], *first: str) -> list[str]:
    palette = [*first, *COLOURS]
    return [palette[k % len(palette)] for k, _ in enumerate(names)]


def _band(axes: Axes, x: Matrix, draws: Matrix, label: str, colour: str) -> None:
    middle, low, high = with_interval(draws)
    # The oracle often coincides with a method, which must still show.
    axes.plot(x, middle, "+:" if label == "oracle" else "o-", ms=4, color=colour, label=label)
    axes.fill_between(x, low, high, color=colour, alpha=0.2, lw=0)


def _log_axis(axes: Axes, axis: str, values: pd.Series) -> None:
    axes.set_xlabel(AXES[axis])
    if axis != "λ₂":  # Its values crowd towards λ.
        log_scale(axes.xaxis, values.unique())


def _edges(centres: pd.Index) -> Matrix:
    """Cell edges that lie midway between the centres on a log scale."""
    logs = np.log(centres.to_numpy(float))
    padded = (
        np.pad(logs, 1, "reflect", reflect_type="odd") if len(logs) > 1 else logs + np.arange(-1, 2)
    )
    return np.exp((padded[1:] + padded[:-1]) / 2)


def _legend(figure: Figure) -> None:
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=4)
