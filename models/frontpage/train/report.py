"""Describes a training run in words, and as a picture."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from models.frontpage.items import Example
from models.frontpage.metrics import Figures
from models.frontpage.train.comparison import Comparison
from models.frontpage.train.search import Result
from models.frontpage.train.splits import Split
from models.training.loop import History


def summary(result: Result) -> dict[str, float]:
    whole = result.whole
    return {
        "auc": whole.auc,
        "auc_headline_alone": result.alone.auc,
        "top_tenth_lift": whole.lift,
        "f_beta": whole.f_beta,
        "calibration_error": whole.calibration_error,
    }


def report_lines(result: Result, split: Split, beta: float, varied: Sequence[str] = ()) -> Iterator[str]:
    yield "Split by time:" if split.by_time else "Split at random, since the rows have too few different dates:"
    for name, rows in ("train", split.train), ("validation", split.valid), ("test", split.test):
        yield f"  {name:<11}{_described(rows, split.by_time)}"
    if varied:
        yield "\nGrid search, by mean validation AUC with and without link and sharer:"
        for candidate in sorted(result.tried, key=lambda candidate: -candidate.merit):
            yield f"  {candidate.merit:.3f}  {candidate.recipe.described(varied)}"
    yield f"\n{_verdict(result.best.history)}"
    columns = _columns(result, split)
    yield f"\n{'On the test rows':<26}" + "".join(f"{name:<28}" for name in columns).rstrip()
    titles = "AUC (95% interval)", "top-tenth lift", f"F-beta ({beta:g})", "calibration error"
    for title, *cells in zip(titles, *map(_cells, columns.values()), strict=True):
        yield f"  {title:<24}" + "".join(f"{cell:<28}" for cell in cells).rstrip()
    if result.whole.auc_interval[0] <= 0.5:
        yield "  The interval includes 0.5, so this model may be no better than guessing. More rows would tell."
    rejected, wrongly_picked, missed, picked = result.whole.confusion
    yield f"\nConfusion matrix at a chance of {result.scorer.threshold:.1%}, the best F-beta on validation:"
    yield f"  {'':<10}{'picked':>10}{'not picked':>12}"
    yield f"  {'positive':<10}{picked:>10,}{missed:>12,}"
    yield f"  {'negative':<10}{wrongly_picked:>10,}{rejected:>12,}"
    yield "\nCalibration, in groups by rising chance:"
    yield "  chance " + "".join(f"{chance:>6.0%}" for chance, _, _ in result.whole.bins)
    yield "  actual " + "".join(f"{rate:>6.0%}" for _, rate, _ in result.whole.bins)


def comparison_lines(comparison: Comparison) -> Iterator[str]:
    yield f"\nBeside the serving model, on the same {comparison.rows:,} test rows:"
    yield f"  {'':<10}{'AUC (95% interval)':<26}{'headline alone':<26}calibration error"
    for name, (whole, alone) in ("new", comparison.new), ("serving", comparison.serving):
        yield f"  {name:<10}{_auc(whole):<26}{_auc(alone):<26}{whole.calibration_error:.3f}"
    if comparison.favours_serving:
        yield "  The serving model may have been trained on these rows, which would favour it."


def save_plot(result: Result, split: Split, path: Path) -> None:
    figure = Figure(figsize=(13, 4), layout="constrained")
    loss, ranking, calibration = figure.subplots(1, 3)
    _draw_curves(loss, result.best.history, "loss", "Log loss")
    _draw_curves(ranking, result.best.history, "AUC", "AUC")
    top = 0.0
    for (name, figures), colour in zip(_columns(result, split).items(), ("C2", "C4"), strict=False):
        chances, rates, _ = zip(*figures.bins, strict=True)
        calibration.plot(chances, rates, "o-", color=colour, label=name)
        top = max(top, *chances, *rates)
    calibration.plot([0, top], [0, top], ":", color="grey", label="perfect")
    calibration.set(title="Calibration on the test rows", xlabel="chance", ylabel="actual rate")
    for axis in (calibration.xaxis, calibration.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    calibration.legend()
    figure.suptitle(f"Front-page scorer, {result.best.recipe.architecture}")
    figure.savefig(path, dpi=110)


def _draw_curves(axes: Axes, history: History, figure: str, title: str) -> None:
    epochs = range(1, len(history.validation) + 1)
    axes.plot(epochs, history.curve(f"training {figure}"), "o-", label="training")
    axes.plot(epochs, history.curve(figure), "o-", label="validation")
    axes.axvline(history.best_epoch + 1, linestyle=":", color="grey", label="kept epoch")
    axes.set(title=title, xlabel="epoch")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend()


def _columns(result: Result, split: Split) -> dict[str, Figures]:
    if any(row.item.domain or row.item.sharers for row in split.test):
        return {"headline alone": result.alone, "with link and sharer": result.whole}
    return {"headline alone": result.alone}


def _cells(figures: Figures) -> list[str]:
    return [_auc(figures), f"{figures.lift:.2f}", f"{figures.f_beta:.3f}", f"{figures.calibration_error:.3f}"]


def _auc(figures: Figures) -> str:
    low, high = figures.auc_interval
    return f"{figures.auc:.3f} ({low:.3f} to {high:.3f})"


def _described(rows: Sequence[Example], by_time: bool) -> str:
    dates = f", {rows[0].posted_at:%Y-%m-%d} to {rows[-1].posted_at:%Y-%m-%d}" if by_time else ""
    return f"{len(rows):>9,} rows, {sum(row.label for row in rows) / len(rows):.1%} positive{dates}"


def _verdict(history: History) -> str:
    seen, unseen = history.best["training AUC"], history.best["AUC"]
    kept = f"Kept epoch {history.best_epoch + 1} of {len(history.validation)}"
    fell = history.curve("training AUC")[-1] > seen and history.curve("AUC")[-1] < unseen
    advice = " After that it overfitted: training went on rising while validation fell." if fell else ""
    return f"{kept}: AUC {seen:.3f} on training rows and {unseen:.3f} on validation.{advice}"
