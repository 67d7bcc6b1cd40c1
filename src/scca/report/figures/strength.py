"""Figures of how strong the components are."""

import numpy as np
from matplotlib.figure import Figure

from scca.report.drawing import COLOURS, COMPONENTS_DRAWN, GREY, WIDTH, log_scale
from scca.report.view import View

# Past this ratio of the candidates' sizes, a linear axis would hide the short lists.
MAX_LINEAR_SIZE_RATIO = 100


def correlations(view: View) -> Figure:
    """Each held-out correlation, beside its training correlation and the dense baseline."""
    results = view.results
    figure = Figure((WIDTH, 1.1 + 0.45 * len(results.p_value)))
    axes, rows = figure.subplots(), np.arange(len(results.p_value))
    axes.hlines(rows, *results.heldout_interval.T, color=COLOURS[0])
    axes.plot(results.heldout_correlation, rows, "o", label="held out, with 95% interval")
    axes.plot(
        results.training_correlation, rows - 0.2, "o", mfc="none", color=GREY, label="training"
    )
    if not np.isnan(results.baseline_correlation).all():
        axes.plot(
            results.baseline_correlation, rows + 0.2, "D", ms=4, label="dense ridge, held out"
        )
    axes.axvline(0, color=GREY, lw=0.6)
    axes.set_yticks(rows, [f"{results.noun} {row + 1}" for row in rows])
    axes.set(xlabel="correlation", ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlim(right=1.02)
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def sparsity(view: View) -> Figure:
    """Each component's held-out correlation against its number of features, for each candidate."""
    results, figure = view.results, Figure((WIDTH, 3))
    axes, sizes = figure.subplots(), results.candidate_sizes.sum(axis=0).clip(1)
    subsets = [k for k, label in enumerate(results.candidate_labels) if label == "subset"]
    sized = np.setdiff1d(np.arange(len(sizes)), subsets)
    for k, chosen in enumerate(results.chosen[:COMPONENTS_DRAWN]):
        order, colour = sized[sizes[sized, k].argsort(kind="stable")], COLOURS[k]
        values = results.candidate_correlations[:, k]
        name = f"{results.noun} {k + 1}"
        axes.plot(sizes[order, k], values[order], "o-", ms=4, lw=0.8, color=colour, label=name)
        axes.plot(sizes[subsets, k], values[subsets], "s", ms=5, mfc="none", color=colour)
        axes.plot(sizes[chosen, k], values[chosen], "*", ms=14, color=colour)
        axes.axhline(results.baseline_correlation[k], color=colour, ls="--", lw=0.6)
    if not np.isnan(results.baseline_correlation).all():
        axes.plot([], [], color=GREY, ls="--", lw=0.6, label="dense ridge")
    axes.set(xlabel="features, in all tables together", ylabel="held-out correlation")
    if sizes.max() > MAX_LINEAR_SIZE_RATIO * sizes.min():
        log_scale(axes.xaxis)
    else:
        axes.set_xlim(left=0)
    figure.legend(loc="outside right upper")
    return figure
