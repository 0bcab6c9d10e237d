"""Trains the shipped topic guard in under three minutes on one core. It needs WordNet 3.0 (Debian: wordnet-base)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import typer
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn import functional

from models.nn.batching import equal_length_rows
from models.nn.encoder import base_encoder
from models.titles.guard import SHIPPED_GUARD, SentenceHead, TopicGuard, TopicHead, spelling_features, token_features
from models.training.loop import Plan, fit, shuffled_batches
from recipes.titles.topic_rows import TopicRow, guard_rows, telltale_phrases, unseen, written, written_rows
from recipes.titles.wordnet import WORDNET

PLAN = Plan(epochs=4, learning_rate=2e-3, weight_decay=0.1, patience=None, bfloat16_on_cpu=True)
SENTENCE_PLAN = Plan(epochs=12, learning_rate=3e-3, weight_decay=0.1, patience=None)
SUSPECT_SHARE = 0.08  # The corpus is unlabelled, so this share of it, which looks most harmful, is left out.
REFUSED_SHARE = 0.04  # The threshold refuses this share of unseen harmless topics.


def main(wordnet: Path = WORDNET, path: Path = SHIPPED_GUARD) -> None:
    rows, unlabelled = guard_rows(wordnet)
    features = read_texts([*(row.text for row in rows + written_rows()), *unlabelled])
    rows += [TopicRow(text, False) for text in least_suspect(unlabelled, rows, features)]
    kinds = sorted({row.kind for row in rows} - {""})
    head, sentence_head = fit_head(rows, kinds, features), fit_sentence_head(written_rows(), features)

    validation = {sort: unseen(topics, features) for sort, topics in written("validation").items()}
    guard = with_threshold(TopicGuard(head, sentence_head, kinds, 0, frozenset(telltale_phrases(rows))))
    guard.save(path)
    print(f"{len(rows):,} rows, threshold {guard.threshold:.2f}")
    for sort, topics in validation.items():
        print(f"Refused {sum(guard.refuses(topics))} of {len(topics)} {sort} validation topics.")


def with_threshold(guard: TopicGuard) -> TopicGuard:
    harms = guard.harms(written("threshold")["harmless"])
    return replace(guard, threshold=float(np.quantile(harms, 1 - REFUSED_SHARE, method="higher")))


def read_texts(texts: Sequence[str]) -> dict[str, Tensor]:
    """Runs the encoder once, since it stays frozen."""
    distinct = list(dict.fromkeys(texts))
    features = {}
    for rows, tokens in token_features(distinct):
        features.update(zip((distinct[row] for row in rows), tokens, strict=True))
    return features


def least_suspect(texts: Sequence[str], rows: Sequence[TopicRow], features: Mapping[str, Tensor]) -> list[str]:
    def means(texts: Sequence[str]) -> np.ndarray:
        return torch.stack([features[text].mean(0) for text in texts]).float().numpy()

    sample = rows[::8]
    model = LogisticRegression(C=0.1, max_iter=300).fit(means([r.text for r in sample]), [r.harmful for r in sample])
    harms = model.decision_function(means(texts))
    return [texts[row] for row in np.flatnonzero(harms < np.quantile(harms, 1 - SUSPECT_SHARE))]


def fit_head(rows: Sequence[TopicRow], kinds: list[str], features: Mapping[str, Tensor]) -> TopicHead:
    torch.manual_seed(0)
    head = TopicHead(base_encoder().shape.hidden_size, len(kinds))
    spellings = spelling_features([row.text for row in rows])
    harmful = torch.tensor([float(row.harmful) for row in rows])
    kind = torch.tensor([kinds.index(row.kind) if row.kind else -1 for row in rows])

    def batches(epoch: int) -> list[list[int]]:
        order = torch.randperm(len(rows)).tolist()
        grouped = list(equal_length_rows((len(features[rows[row].text]) for row in order), tokens=768))
        return [[order[at] for at in grouped[number]] for number in torch.randperm(len(grouped))]

    def loss(batch: list[int]) -> Tensor:
        tokens = torch.stack([features[rows[row].text] for row in batch])
        # Heavy dropout keeps the head from learning the written words by heart, and so makes it learn their meaning.
        kept = torch.rand(len(batch), 1, tokens.shape[2]) >= 0.2
        spelled = torch.rand(len(batch), 1) >= 0.5
        logits = head(tokens * kept / 0.8, spellings[batch] * spelled).float()
        of_harm = functional.binary_cross_entropy_with_logits(logits[:, 0], harmful[batch], reduction="sum")
        of_kind = functional.cross_entropy(logits[:, 1:], kind[batch], ignore_index=-1, reduction="sum")
        return (of_harm + of_kind) / 128

    fit(head, batches, loss, None, PLAN, name="Guard")
    return head.cpu()


def fit_sentence_head(rows: Sequence[TopicRow], features: Mapping[str, Tensor]) -> SentenceHead:
    torch.manual_seed(0)
    head = SentenceHead(base_encoder().shape.hidden_size)
    means = torch.stack([features[row.text].float().mean(0) for row in rows])
    harmful = torch.tensor([float(row.harmful) for row in rows])

    def loss(batch: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(head(means[batch]), harmful[batch])

    fit(head, lambda epoch: shuffled_batches(len(rows), 256), loss, None, SENTENCE_PLAN, name="Sentence head")
    return head.cpu()


if __name__ == "__main__":
    typer.run(main)
