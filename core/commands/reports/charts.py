"""Draws charts as PNG. They use figures directly, since pyplot's global state is not safe in worker threads."""

import io
import math
import threading
import warnings
from collections.abc import Mapping, Sequence
from datetime import date, timedelta

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from core.commands.reports.liked_share import Liking
from core.commands.reports.timeline import Timeline
from core.domain.english import quoted
from core.ranking.evaluation import Evaluation

# Blue and orange stay apart for colour-blind readers.
BLUE, ORANGE, GREY = "#2a6fbb", "#e0702b", "#a5abb3"
PALE, HIGHLIGHT = "#eceef1", "#fff3c9"
LONGEST_CAPTION = 85

_drawing = threading.Lock()  # matplotlib's font caches are shared.


def learning_chart(weeks: Mapping[date, Liking], evaluation: Evaluation) -> bytes:
    """Draws the liked share by week, beside how well each ranking orders the desk's votes."""
    figure = Figure(figsize=(9, 3.4))
    # The labels are always the same, and working the margins out would draw everything twice.
    margins = {"left": 0.06, "right": 0.97, "bottom": 0.15, "top": 0.91, "wspace": 0.32}
    by_week, ranking = figure.subplots(1, 2, width_ratios=(3, 2), gridspec_kw=margins)

    shares = [week.liked / week.shown for week in weeks.values()]
    bars = by_week.bar(range(len(weeks)), shares, color=BLUE, width=0.7)
    by_week.bar_label(bars, [f"{week.liked}/{week.shown}" for week in weeks.values()], fontsize=8, padding=2)
    by_week.set_xticks(range(len(weeks)), [f"{day.day}\n{day:%b}" for day in weeks], fontsize=8)
    by_week.set(xlim=(-0.6, max(len(weeks), 5) - 0.4), ylim=(0, 1.08))
    by_week.yaxis.set_major_formatter(PercentFormatter(1))
    _finish(by_week, "Stories liked, by week")

    estimates = {"Without votes": evaluation.shared, "Newest first": evaluation.newest, "This desk": evaluation.taste}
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


def sentiment_chart(timelines: Sequence[Timeline]) -> bytes:
    """Draws a panel for each company, all on one scale, over the days from the first story to the last."""
    days = [day for timeline in timelines for day in timeline.days]
    span = [min(days) + timedelta(days=later) for later in range((max(days) - min(days)).days + 1)]
    highest = max(1, *(timeline.count(day, "positive") for timeline in timelines for day in timeline.days))
    lowest = max(1, *(timeline.count(day, "negative") for timeline in timelines for day in timeline.days))
    margin = 0.15 * (highest + lowest)
    ticks = range(len(span) - 1, -1, -math.ceil(len(span) / 6))

    columns = 1 if len(timelines) <= 4 else 2 if len(timelines) <= 12 else 3
    rows = math.ceil(len(timelines) / columns)
    figure = Figure(figsize=(1 + 6 * columns, 0.5 + 2 * rows), layout="constrained")
    for number, timeline in enumerate(timelines, 1):
        axes = figure.add_subplot(rows, columns, number)
        _draw_timeline(axes, timeline, span)
        axes.set(xlim=(-0.7, len(span) - 0.3), ylim=(-lowest - margin, highest + margin))
        axes.set_xticks(ticks, [f"{span[tick].day} {span[tick]:%b}" for tick in ticks], fontsize=8)
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.yaxis.set_major_formatter(lambda value, _: f"{abs(value):.0f}")
    keys = [
        Patch(color=BLUE, label="positive stories"),
        Patch(color=ORANGE, label="negative stories"),
        Line2D(
            [], [], marker="o", markersize=9, linestyle="", color=PALE, markeredgecolor=GREY, label="neutral or unsure"
        ),
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
    return _png(figure)


def _draw_timeline(axes: Axes, timeline: Timeline, span: Sequence[date]) -> None:
    """Good news rises from the line and bad news hangs from it. The rest is counted on the line itself."""
    for label, colour, direction in (("positive", BLUE, 1), ("negative", ORANGE, -1)):
        # Drawing empty bars would take most of the time.
        days = [day for day in timeline.days if timeline.count(day, label)]
        heights = [direction * timeline.count(day, label) for day in days]
        axes.bar([span.index(day) for day in days], heights, width=min(0.8, 0.08 * len(span)), color=colour)
    axes.axhline(0, color="black", linewidth=0.6)
    bubble = {"boxstyle": "circle,pad=0.2", "facecolor": PALE, "edgecolor": GREY}
    for day in timeline.days:
        if others := timeline.count(day, "neutral", "unsure"):
            axes.text(span.index(day), 0, str(others), ha="center", va="center", fontsize=7, bbox=bubble)

    _finish(axes, timeline.company, pad=18)
    if spike := timeline.spike():
        axes.axvspan(span.index(spike.day) - 0.5, span.index(spike.day) + 0.5, color=HIGHLIGHT, zorder=0)
        caption = f"{spike.day.day} {spike.day:%b}: {quoted(spike.story.headline, LONGEST_CAPTION)}"
        axes.text(0, 1.03, caption, transform=axes.transAxes, fontsize=8.5, parse_math=False, in_layout=False)


def _finish(axes: Axes, title: str, pad: float = 6) -> None:
    # A company's name is text: between dollar signs, matplotlib would read it as a formula.
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold", pad=pad, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    with _drawing, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format="png", dpi=120)
    return buffer.getvalue()
