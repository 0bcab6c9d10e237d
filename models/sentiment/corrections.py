"""Fits a desk's head to its corrections, and lets it serve only if it beats what serves now."""

from collections.abc import Sequence
from itertools import compress

import torch
from torch import Tensor

from models.sentiment.head import Head, company_keys, correction_keys, kernel_between, vectors_of
from models.sentiment.labels import LABELS
from models.sentiment.loss import as_targets, row_losses, target_of
from models.sentiment.model import Pair, SentimentModel, is_readable

FEWEST_CORRECTIONS = 6
MOST_CORRECTIONS = 600
MOST_UNCORRECTED = 400
UNCORRECTED_WEIGHT = 0.6  # Silence is weaker evidence than a reaction.
HELD_OUT_SHARE = 0.3
PENALTY = 0.1
SAME_TEXT = 0.98


def fit_corrections(
    model: SentimentModel,
    examples: Sequence[tuple[str, str, str]],
    current: Head | None,
    uncorrected: Sequence[tuple[str, str, str]] = (),
) -> Head | None:
    """Returns the challenger if it wins, or None to keep `current`. Both sequences run from oldest to newest.

    People correct only mistakes. `uncorrected` are stories that they left alone, whose shown labels should hold.
    A head of another model has won its place already, so its successor need not win it again.
    """
    latest: dict[Pair, str] = {}
    for text, entity, label in examples:
        latest.pop((text, entity), None)
        latest[text, entity] = label
    corrected = [pair for pair in latest if is_readable(pair[0])][-MOST_CORRECTIONS:]
    if len(corrected) < FEWEST_CORRECTIONS:
        return None
    shown = {(text, entity): label for text, entity, label in uncorrected if (text, entity) not in latest}
    silent = compress(shown, torch.isin(company_keys(list(shown)), company_keys(corrected)).tolist())
    pairs = corrected + [pair for pair in silent if is_readable(pair[0])][-MOST_UNCORRECTED:]

    logits, features = model.read(pairs)
    companies, vectors = company_keys(pairs), vectors_of(pairs, features).half().float()
    kernel = kernel_between(companies, vectors, companies, vectors)
    is_correction = torch.arange(len(pairs)) < len(corrected)
    labels = shown | latest
    truth = torch.tensor([LABELS.index(labels[pair]) for pair in pairs])
    # Where the model itself gave the label that stood, silence is no reason for it to grow surer.
    content = ~is_correction & (logits.argmax(1) == truth)
    targets = torch.where(content[:, None], as_targets(logits), torch.tensor([target_of(labels[p]) for p in pairs]))
    weights = torch.where(is_correction, 1.0, UNCORRECTED_WEIGHT)

    champion, held_out = logits, _newest(is_correction) | _newest(~is_correction)
    is_stale = current is not None and current.model != model.identity
    if current and not is_stale:
        champion = logits + current.shifts(pairs, features)
        # On what it has learnt by heart, a champion could never be beaten.
        seen = kernel_between(companies, vectors, current.companies, current.vectors).amax(1) > SAME_TEXT
        held_out &= ~seen | (champion.argmax(1) != truth)
    challenger = logits + kernel @ _fitted_coefficients(kernel, logits, targets, weights * ~held_out)

    def record(of: Tensor) -> tuple[float, float]:
        mistakes, losses = of.argmax(1) != truth, row_losses(of, targets)
        return (mistakes * weights)[held_out].sum().item(), (losses * weights)[held_out].sum().item()

    if not is_stale and record(challenger) >= record(champion):
        return None
    corrections = correction_keys([(*pair, latest[pair]) for pair in corrected])
    return Head(model.identity, companies, vectors, _fitted_coefficients(kernel, logits, targets, weights), corrections)


def _newest(among: Tensor) -> Tensor:
    return among & (among.cumsum(0) > (1 - HELD_OUT_SHARE) * among.sum())


@torch.enable_grad()
def _fitted_coefficients(kernel: Tensor, logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Fits kernel logistic regression on top of the model's logits. A row of weight zero has no say."""
    values, vectors = torch.linalg.eigh(kernel.double())
    whitening = (vectors / (values + 1e-3).sqrt()).float()  # In these terms the problem is well conditioned.
    basis = kernel @ whitening
    solution = torch.zeros_like(logits, requires_grad=True)
    optimizer = torch.optim.LBFGS([solution], max_iter=60, line_search_fn="strong_wolfe")

    def objective() -> Tensor:
        optimizer.zero_grad()
        value = row_losses(logits + basis @ solution, targets) @ weights + PENALTY / 2 * solution.square().sum()
        value.backward()
        return value

    optimizer.step(objective)
    return whitening @ solution.detach()
