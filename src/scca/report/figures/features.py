"""Figures with a mark for each of the leading features."""

from itertools import combinations

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Circle, PathPatch
from matplotlib.path import Path

from scca.arrays import Indices, Matrix, largest
from scca.data.names import title
from scca.report.drawing import COLOURS, COMPONENTS_DRAWN, GREY, WIDTH, table_marks
from scca.report.view import View

BARS, EDGES, PANELS_A_ROW, HEAT_MAPS = 12, 60, 3, 3


def weights(view: View) -> Figure:
    """The largest weights of each component, each with how often its feature was selected."""
    results = view.results
    shown = [
        (k, name)
        for k, names in enumerate(results.taking_part[:COMPONENTS_DRAWN])
        for name in names
    ]
    bars = min(BARS, max(len(fitted.used) for fitted in results.model.tables.values()))
    columns = min(len(results.profiles), 2 if len(results.profiles) == 4 else PANELS_A_ROW)
    rows = -(-len(shown) // columns)
    figure = Figure((WIDTH, rows * (0.8 + 0.18 * bars)))
    for place, (k, name) in enumerate(shown, start=1):
        axes, fitted = figure.add_subplot(rows, columns, place), results.model.tables[name]
        sizes, names = np.abs(fitted.kept_weights[:, k]), fitted.names
        top = largest(sizes, min(bars, int(np.count_nonzero(sizes))))
        values, stable = fitted.kept_weights[top, k], results.profiles[name].pair_frequency[top, k]
        heading = f"{results.noun} {k + 1}, {title(name)}"
        texts = [view.label(names[j]) for j in fitted.positions[top]]
        if name in results.dense_tables[k]:  # Nothing was selected, so frequencies say nothing.
            heading += f"\n{len(top)} of {results.count_weights(name, k + 1):,} weights"
            stable = np.ones(len(top))
        else:
            texts = [f"{text} ({s:.0%})" for text, s in zip(texts, stable, strict=True)]
        shades = [
            to_rgba(COLOURS[int(v < 0)], 0.2 + 0.8 * s) for v, s in zip(values, stable, strict=True)
        ]
        axes.barh(range(len(top)), values, color=shades)
        axes.set_yticks(range(len(top)), texts, size=8)
        axes.set(title=heading, xlabel="weight", ylim=(bars - 0.4, -0.6))
        axes.locator_params(axis="x", nbins=4)
        axes.axvline(0, color=GREY, lw=0.6)
    return figure


def circle(view: View) -> Figure:
    """Each leading feature's correlations with its table's first two components."""
    results, figure = view.results, Figure((WIDTH, 5.8))
    axes, points, names = figure.subplots(), [], []
    for side, (name, profile) in enumerate(results.profiles.items()):
        features, labels = view.drawn(name, components=2)
        own = np.pad(profile.loadings[features, :2], ((0, 0), (0, 1)))[:, :2]
        if labels:
            axes.plot(*own.T, ms=5, label=title(name), **table_marks(side))
        points.append(own)
        names += labels
    for radius in (0.5, 1):
        axes.add_patch(Circle((0, 0), radius, fill=False, color=GREY, lw=0.6))
    axes.plot([-1, 1, np.nan, 0, 0], [0, 0, np.nan, -1, 1], color=GREY, lw=0.4)
    _label_at_the_sides(axes, np.vstack(points), names)
    ticks = [-1, -0.5, 0, 0.5, 1]
    axes.set(xlim=(-2, 2), ylim=(-1.1, 1.1), aspect="equal", xticks=ticks, frame_on=False)
    axes.set(xlabel=f"correlation with {results.noun} 1", yticks=[])
    if results.n_components > 1:
        axes.set(ylabel=f"correlation with {results.noun} 2", yticks=ticks)
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def network(view: View) -> Figure:
    """The strongest correlations between leading features of different tables, around a ring."""
    results, matrix, sides, names, places = view.results, *_drawn_correlations(view)
    crossing = np.argwhere(sides[:, None] < sides)
    edges = crossing[largest(np.abs(matrix[*crossing.T]).round(9), EDGES)]
    nodes = np.unique(edges)
    nodes = nodes[np.lexsort((places[nodes], sides[nodes]))]
    angles = np.zeros(len(sides))
    angles[nodes] = np.arange(len(nodes)) + np.unique(sides[nodes], return_inverse=True)[1]
    angles = np.pi / 2 + 2 * np.pi * (angles + 1) / (angles.max() + 2)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    figure, scale = Figure((WIDTH, 7.5)), ScalarMappable(Normalize(-1, 1), colormaps["RdBu_r"])
    axes = figure.subplots()
    for i, j in edges[::-1]:
        curve = Path(
            [points[i], (points[i] + points[j]) / 6, points[j]],
            [Path.MOVETO, Path.CURVE3, Path.CURVE3],
        )
        axes.add_patch(PathPatch(curve, fill=False, lw=1.2, color=scale.to_rgba(matrix[i, j])))
    for side, name in enumerate(results.profiles):
        if len(own := nodes[sides[nodes] == side]):
            axes.plot(*points[own].T, ms=7, label=title(name), **table_marks(side))
    for k in nodes:
        is_left = points[k, 0] < 0
        turn = np.degrees(angles[k]) + 180 * is_left
        align = "right" if is_left else "left"
        x, y = 1.06 * points[k]
        axes.text(
            x,
            y,
            names[k],
            size=8,
            rotation=turn,
            ha=align,
            va="center",
            rotation_mode="anchor",
        )
    reach = 1.1 + 0.034 * max(len(names[k]) for k in nodes)
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    axes.set_axis_off()
    figure.legend(loc="outside upper center", ncols=4)
    figure.colorbar(scale, ax=axes, label="correlation", shrink=0.4)
    return figure


def heat_map(view: View) -> Figure:
    """The correlations between the leading features of each two of the first tables."""
    matrix, sides, names, places = _drawn_correlations(view)
    tables = [title(name) for name in view.results.profiles]
    orders = {
        int(side): (own := np.flatnonzero(sides == side))[places[own].argsort()]
        for side in np.unique(sides)
    }
    shown = list(combinations(orders, 2))[:HEAT_MAPS]
    margin, cells = 0.065 * max(map(len, names)), max(map(len, orders.values()))
    figure = Figure((2 + margin + 0.2 * cells, len(shown) * (0.9 + margin + 0.17 * cells)))
    for (up, across), axes in zip(
        shown, figure.subplots(len(shown), squeeze=False)[:, 0], strict=True
    ):
        rows, columns = orders[up], orders[across]
        mesh = axes.pcolormesh(matrix[np.ix_(rows, columns)], cmap="RdBu_r", vmin=-1, vmax=1)
        axes.set_yticks(np.arange(len(rows)) + 0.5, [names[k] for k in rows], size=8)
        axes.set_xticks(
            np.arange(len(columns)) + 0.5, [names[k] for k in columns], rotation=90, size=8
        )
        axes.set(xlabel=tables[across], ylabel=tables[up], ylim=(len(rows), 0))
        figure.colorbar(mesh, label="correlation", shrink=0.8)
    return figure


def _drawn_correlations(view: View) -> tuple[Matrix, Indices, list[str], Indices]:
    """The drawn features' correlations; each one's table, label, and place by its loadings."""
    results, loadings, start = view.results, [], 0
    chosen: list[int] = []
    sides: list[int] = []
    names: list[str] = []
    for side, (name, profile) in enumerate(results.profiles.items()):
        features, labels = view.drawn(name)
        chosen += range(start, start + len(features))
        start = start + len(profile.leading)
        sides = sides + [side] * len(features)
        names = names + labels
        loadings.append(profile.loadings[features])
    stacked = np.vstack(loadings)
    component = np.abs(stacked).argmax(axis=1)
    places = np.lexsort((-stacked[np.arange(len(stacked)), component], component)).argsort()
    return results.leading_correlations[np.ix_(chosen, chosen)], np.array(sides), names, places


def _label_at_the_sides(axes: Axes, points: Matrix, names: list[str]) -> None:
    """Two columns of names, each joined to its point, so that none covers another."""
    by_position = points[:, 0].argsort(kind="stable")
    most = max((len(points) + 1) // 2, 28)
    cut = int(np.clip((points[:, 0] < 0).sum(), len(points) - most, most))
    for sign, own in ((-1, by_position[:cut]), (1, by_position[cut:])):
        angles = np.arctan2(points[own, 1], 1 + sign * points[own, 0])
        reach = min(1.05, 0.05 * len(own))
        for k, height in zip(
            own[angles.argsort(kind="stable")], np.linspace(-reach, reach, len(own)), strict=True
        ):
            axes.plot(
                [points[k, 0], sign * 1.13], [points[k, 1], height], color=GREY, lw=0.3, zorder=0
            )
            axes.text(
                sign * 1.15,
                height,
                names[k],
                size=7.5,
                ha="left" if sign > 0 else "right",
                va="center",
            )
