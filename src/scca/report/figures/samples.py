"""Figures with a mark for each sample."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from scca.arrays import Indices, Matrix, Vector
from scca.data.metadata import Column
from scca.data.names import title
from scca.report.drawing import COLOURS, COMPONENTS_DRAWN, MARKERS, WIDTH, shortened
from scca.report.figures import colours
from scca.report.view import View
from scca.report.wording import number, share

# Past this many marks, they are drawn as an image, to keep the page small. The text stays text.
VECTOR_MARKS = 2500
SAMPLES_NAMED, COLUMNS_BESIDE = 60, 3


def scores(view: View) -> Figure:
    """For each component, one table's held-out score against the mean of the others'."""
    results = view.results
    figure, panels = _panels(min(len(results.p_value), COMPONENTS_DRAWN))
    marks = colours.with_legend(figure, panels, view.colour, len(results.samples))
    for k, axes in enumerate(panels):
        names = results.taking_part[k] if results.n_components else []
        first, *others = names if len(names) > 1 else results.profiles
        theirs = pd.DataFrame({name: results.profiles[name].held_out[:, k] for name in others})
        scatter(axes, results.profiles[first].held_out[:, k], theirs.mean(axis=1).to_numpy(), marks)
        rest = title(others[0]) if len(others) == 1 else "the others"
        axes.set(
            title=f"{results.noun} {k + 1}: r = {number(results.heldout_correlation[k])}",
            xlabel=f"held-out score of {title(first)}",
            ylabel=f"held-out score of {rest}",
        )
    return figure


def components(view: View) -> Figure:
    """The samples on the first two components of each table.

    With an outcome the scores are held-out ones, as training scores would separate even noise.
    """
    results = view.results
    names = [name for name, profile in results.profiles.items() if len(profile.leading)]
    figure, panels = _panels(len(names))
    marks = colours.with_legend(figure, panels, view.colour, len(results.samples))
    for name, axes in zip(names, panels, strict=True):
        profile = results.profiles[name]
        values = profile.held_out if results.prediction else profile.scores
        own = [k for k, tables in enumerate(results.taking_part) if name in tables][:2]
        texts = [
            f"{results.noun} {k + 1} ({share(profile.variance_share[k])} of the variance)"
            for k in own
        ]
        if len(own) > 1:
            scatter(axes, values[:, own[0]], values[:, own[1]], marks)
            axes.set_ylabel(texts[1])
        else:  # The samples are spread upwards only to be told apart.
            scatter(axes, values[:, own[0]], np.random.default_rng(0).random(len(values)), marks)
            axes.set_yticks([])
            axes.spines.left.set_visible(False)
        axes.set(title=title(name), xlabel=texts[0])
    return figure


def clusters(view: View) -> Figure:
    """A heat map of the leading features by the samples, under the sheet's most related columns."""
    table, beside = cluster_table(view), _related_columns(view)
    rows = pd.Index(view.results.samples).get_indexer(table.index)
    named = len(table) <= SAMPLES_NAMED
    heights = [0.18] * len(beside) + [0.14 * table.shape[1] + 0.3]
    figure = Figure((WIDTH, sum(heights) + 0.9 + 0.6 * named))
    *strips, axes = np.atleast_1d(figure.subplots(len(heights), height_ratios=heights))
    many = table.size > VECTOR_MARKS
    mesh = axes.pcolormesh(table.T.to_numpy(), cmap="RdBu_r", vmin=-3, vmax=3, rasterized=many)
    axes.set_facecolor("#DDDDDD")
    axes.set_yticks(np.arange(table.shape[1]) + 0.5, [view.label(f) for _, f in table], size=7.5)
    marks, beyond = {}, axes.get_yaxis_transform()
    for k, name in enumerate(view.results.profiles):
        places = np.flatnonzero(table.columns.get_level_values(0) == name) + 0.5
        look = {"color": "black", "mfc": "black" if k % 2 else "none", "ms": 4, "clip_on": False}
        (marks[title(name)],) = axes.plot(
            places * 0 + 1.012, places, MARKERS[k % len(MARKERS)], transform=beyond, **look
        )
    ticks = np.arange(len(table) * named) + 0.5
    axes.set_xticks(ticks, list(map(shortened, table.index[: len(ticks)])), rotation=90, size=7)
    shown = "" if len(table) == len(view.results.samples) else f"{len(table):,} of the "
    axes.set(xlabel=f"{shown}samples", xlim=(0, len(table)), ylim=(table.shape[1], 0))
    figure.colorbar(
        mesh,
        ax=axes,
        label="standardised value",
        location="bottom",
        shrink=0.3,
        aspect=25,
        pad=0.01,
    )
    entries = [("table", [*marks.values()], [*marks])]
    entries += _draw_strips(strips, beside, rows)
    blank = Line2D([], [], ls="")
    handles = [mark for _, own, _ in entries for mark in (blank, *own)]
    texts = [text for name, _, own in entries for text in (f"{shortened(name)}:", *own)]
    figure.legend(handles, texts, loc="outside right upper", fontsize=8)
    return figure


def cluster_table(view: View) -> pd.DataFrame:
    """The standardised values that `clusters` shows, with both axes ordered by Ward's method."""
    results, parts = view.results, {}
    samples = pd.Index([results.samples[k] for k in results.drawn_rows], name="sample")
    for name, fitted in results.model.tables.items():
        features = fitted.positions[view.drawn(name)[0]]
        values = results.profiles[name].values[:, : len(features)]
        parts[name] = pd.DataFrame(values, samples, np.array(fitted.names, object)[features])
    table = pd.concat(parts, axis=1)
    filled = table.fillna(0).to_numpy()
    return table.iloc[_clustered(filled), _clustered(filled.T)]


def scatter(axes: Axes, across: Vector, up: Vector, marks: Matrix) -> None:
    """Samples, in a shuffled order so that no colour lies on top."""
    order, n = np.random.default_rng(0).permutation(len(across)), len(across)
    size = 1.5 if n > 10 * VECTOR_MARKS else 4 if n > VECTOR_MARKS else 22 if n < 200 else 10
    axes.scatter(
        across[order], up[order], size, marks[order], lw=0, alpha=0.85, rasterized=n > VECTOR_MARKS
    )


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    columns = 2 if count == 4 else min(count, 3)
    rows = -(-count // columns)
    figure = Figure((min(WIDTH, 1.8 + 3.6 * columns), 3.2 * rows))
    return figure, [figure.add_subplot(rows, columns, k + 1) for k in range(count)]


def _clustered(rows: Matrix) -> Indices:
    from scipy.cluster.hierarchy import leaves_list, linkage

    return leaves_list(linkage(rows, "ward")) if len(rows) > 1 else np.arange(len(rows))


def _related_columns(view: View) -> list[Column]:
    shares = view.results.associations.mean(axis=1).dropna().sort_values(ascending=False)
    columns = {column.name: column for column in view.results.columns}
    found = {view.colour.name: view.colour} if view.colour else {}
    for name in shares.index:
        if columns[name].numbers is not None or len(set(columns[name].labels)) <= len(COLOURS):
            found.setdefault(name, columns[name])
    return list(found.values())[:COLUMNS_BESIDE]


def _draw_strips(
    strips: Sequence[Axes], columns: Sequence[Column], rows: Indices
) -> list[tuple[str, list[Line2D], list[str]]]:
    """A row of colours for each column. Returns each one's name and its entries of a legend."""
    entries, used = [], 0
    for axes, column in zip(strips, columns, strict=True):
        marks, scale = colours.coloured(column, levels := colours.palette(column, used))
        used += len(levels)
        axes.pcolormesh(marks[None, rows])
        axes.set(xticks=[], frame_on=False)
        axes.set_yticks([0.5], [shortened(column.name)], size=8)
        ends = {
            f"{value:,.5g}": to_hex(scale.cmap(end))
            for end, value in zip((0.0, 1.0), scale.get_clim(), strict=True)
            if not levels
        }
        entries.append((column.name, *colours.handles(levels or ends, "s")))
    return entries
