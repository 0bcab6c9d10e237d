"""Charts as PNG. They use figures directly, since pyplot's global state is not safe in worker threads."""

import io
import math
import threading
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from core.commands.reports.liked_share import Liking
from core.ranking.evaluation import Evaluation

# Blue and orange stay apart for colour-blind readers.
BLUE, ORANGE, GREY = "#2a6fbb", "#e0702b", "#a5abb3"
LABEL_COLOURS = {"positive": BLUE, "neutral": GREY, "negative": ORANGE}

_drawing = threading.Lock()  # matplotlib's font caches are shared.


def learning_chart(weeks: Mapping[date, Liking], evaluation: Evaluation) -> bytes:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    by_week, ranking = figure.subplots(1, 2, width_ratios=(3, 2))

    shares = [week.liked / week.shown for week in weeks.values()]
    bars = by_week.bar(range(len(weeks)), shares, color=BLUE, width=0.7)
    by_week.bar_label(bars, [f"{week.liked}/{week.shown}" for week in weeks.values()], fontsize=8, padding=2)
    by_week.set_xticks(range(len(weeks)), [f"{day.day}\n{day:%b}" for day in weeks], fontsize=8)
    by_week.set(xlim=(-0.6, max(len(weeks), 5) - 0.4), ylim=(0, 1.08))
    by_week.yaxis.set_major_formatter(PercentFormatter(1))
    _finish(by_week, "Stories liked, by week")

    estimates = {"Shared score": evaluation.shared, "Newest first": evaluation.newest, "This desk": evaluation.taste}
    for row, estimate in enumerate(estimates.values()):
        if estimate:
            colour = BLUE if estimate is evaluation.taste else GREY
            ranking.plot([estimate.low, estimate.high], [row, row], color=colour, linewidth=2.5)
            ranking.plot(estimate.value, row, "o", color=colour, markersize=9)
            ranking.annotate(f"{estimate.value:.0%}", (estimate.value, row + 0.16), ha="center")
    if evaluation.taste:
        ranking.axvline(0.5, color=GREY, linestyle=":", linewidth=1)
        ranking.set_yticks(range(3), estimates)
        ranking.set(xlim=(0, 1.02), ylim=(-0.5, 2.6), xlabel="50% is chance; lines are 95% intervals")
        ranking.xaxis.set_major_formatter(PercentFormatter(1))
    else:
        ranking.text(0.5, 0.5, "Too few votes to tell yet", ha="center", color="dimgrey")
        ranking.set_axis_off()
    _finish(ranking, "Liked stories ranked above others")
    return _png(figure)


def sentiment_chart(labels: Mapping[str, Sequence[tuple[date, str]]], days: Sequence[date]) -> bytes:
    """A panel for each company: each day's on-topic stories, the negative ones below the line."""
    columns = 1 if len(labels) <= 3 else 2 if len(labels) <= 12 else 3
    rows = math.ceil(len(labels) / columns)
    figure = Figure(figsize=(4 + 3 * columns, 0.6 + 1.8 * rows), layout="constrained")
    ticks = range(len(days) - 1, -1, -7)
    for number, (company, labelled) in enumerate(labels.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        counts = Counter(labelled)
        positive, neutral, negative = (np.array([counts[day, label] for day in days]) for label in LABEL_COLOURS)
        for heights, bottom, colour in ((positive, 0, BLUE), (neutral, positive, GREY), (-negative, 0, ORANGE)):
            some = np.flatnonzero(heights)  # Drawing empty bars would take most of the time.
            axes.bar(some, heights[some], bottom=np.broadcast_to(bottom, len(days))[some], color=colour)
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set(xlim=(-1, len(days)), ylim=(-negative.max() - 0.5, max(1, (positive + neutral).max()) + 0.5))
        axes.set_xticks(ticks, [f"{days[tick].day} {days[tick]:%b}" for tick in ticks], fontsize=8)
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.yaxis.set_major_formatter(lambda value, _: f"{abs(value):.0f}")
        _finish(axes, company)
    keys = [Patch(color=colour, label=f"{label} stories") for label, colour in LABEL_COLOURS.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
    return _png(figure)


def _finish(axes: Axes, title: str) -> None:
    # A company's name is text: between dollar signs, matplotlib would read it as a formula.
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    with _drawing, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format="png", dpi=120)
    return buffer.getvalue()
