"""How a trial went: the timeline, the confusion matrix and the plan."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from placerec_ros.core.arrays import Array
from placerec_ros.report.drawing import COLOURS, MOST_NAMES, name_ticks, new_figure
from placerec_ros.report.trial import Grade, Outcome, Trial

PALE = "#d3dcea"
MOST_COUNTED = 14  # With more places than this, a cell has no room for its number.
SILENT = (Grade.UNSURE, Grade.UNKNOWN, Grade.BLIND)


def timeline(outcomes: Sequence[Outcome]) -> Figure:
    names = _in_order_seen(outcomes)
    rows = {name: row for row, name in enumerate(names)}
    shown = min(len(names), MOST_NAMES)
    figure = new_figure(1.5 + 0.2 * shown)
    axes = figure.subplots()
    if truth := [(rows[each.place], each.number) for each in outcomes if each.place]:
        row, number = np.transpose(truth)
        band = axes.hlines(row, number - 0.5, number + 0.5, PALE, label="truth", zorder=0)
        band.set(linewidth=4 + 8 * shown / len(names), rasterized=True, antialiased=False)
    guesses = np.array([(each.number, rows[each.answer.place]) for each in outcomes])
    _dots(axes, guesses, outcomes)
    name_ticks(axes.yaxis, names)
    axes.set(xlabel="frame", ylim=(len(names) - 0.4, -0.6), xmargin=0.01)
    return figure


def confusion(outcomes: Sequence[Outcome]) -> Figure | None:
    """Rows are true places. Columns are the places answered as known, then the other states."""
    labelled = [each for each in outcomes if each.place]
    if not labelled:
        return None
    truths = list(dict.fromkeys(each.place for each in labelled))
    answers = list(dict.fromkeys([*truths, *(e.answer.place for e in labelled if e.is_known)]))
    index = {name: number for number, name in enumerate(answers)}
    known, silent = np.zeros((len(truths), len(answers)), int), np.zeros((len(truths), 3), int)
    for each in labelled:
        if each.is_known:
            known[index[each.place], index[each.answer.place]] += 1
        else:
            silent[index[each.place], SILENT.index(each.grade)] += 1
    frames = (known.sum(axis=1) + silent.sum(axis=1))[:, None]
    figure = new_figure(min(1.8 + 0.4 * len(truths), 8))
    widths = {"width_ratios": [min(len(answers), 18), 3]}
    left, right = figure.subplots(1, 2, sharey=True, gridspec_kw=widths)
    diagonal = np.eye(*known.shape, dtype=bool)
    _cells(left, np.where(diagonal, known, 0), frames, "Greens")
    _cells(left, np.where(diagonal, 0, known), frames, "Reds")
    _cells(right, silent, frames, "Greys")
    name_ticks(left.yaxis, truths)
    name_ticks(left.xaxis, answers, turn=40)
    name_ticks(right.xaxis, [grade.value for grade in SILENT], turn=40)
    left.set(ylabel="true place", xlabel="known as")
    return figure


def plan(trial: Trial) -> Figure | None:
    placed = [each for each in trial.outcomes if each.pose]
    if not placed:
        return None
    path = np.array([(each.pose.x, each.pose.y) for each in placed if each.pose])
    taught = trial.model.labels.poses[:, :2]
    if all(np.isnan(each.position_error) for each in placed):
        taught = taught[:0]
    width, depth = np.ptp(path, axis=0) + 1e-6
    figure = new_figure(float(np.clip(1 + 9 * depth / width, 2, 6.5)))
    axes = figure.subplots()
    _scatter(axes, taught, 60, PALE, "taught views")
    _dots(axes, path, placed)
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", "datalim")
    return figure


def _in_order_seen(outcomes: Sequence[Outcome]) -> list[str]:
    truths = (each.place for each in outcomes if each.place)
    return list(dict.fromkeys([*truths, *(each.answer.place for each in outcomes)]))


def _dots(axes: Axes, points: Array, outcomes: Sequence[Outcome]) -> None:
    """A dot for each frame in its grade's colour, with the wrong ones on top."""
    for grade, colour in COLOURS.items():
        chosen = points[[each.grade is grade for each in outcomes]]
        _scatter(axes, chosen, 24 if grade is Grade.WRONG else 10, colour, grade.value)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=8, frameon=False, fontsize=9)


def _scatter(axes: Axes, points: Array, size: float, colour: str, label: str) -> None:
    """As pixels, so that a long recording makes no larger page than a short one."""
    if len(points):
        x, y = points.T
        axes.scatter(x, y, size, colour, lw=0, label=label, rasterized=True)


def _cells(axes: Axes, counts: Array, frames: Array, colours: str) -> None:
    """Shade each cell by its share of the row, so that even a single frame shows."""
    shares = np.ma.masked_array(counts / frames, counts == 0)
    axes.imshow(shares, colours, vmin=-0.7, vmax=1.2, aspect="auto", interpolation="nearest")
    if max(counts.shape) <= MOST_COUNTED:
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.45 else "black"
            axes.text(column, row, counts[row, column], ha="center", va="center", color=colour)
