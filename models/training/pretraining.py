"""Starts an LSTM from unlabelled text, after Dai and Le, "Semi-supervised Sequence Learning" (2015)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

import numpy as np
import torch
from torch.nn import functional

from models.errors import UserError
from models.nn.batching import similar_length_rows
from models.nn.lstm import Dropouts, Lstm, LstmShape
from models.nn.vocabulary import END, Unit, Vocabulary, split
from models.training.loop import History, Plan, fit, training_device
from models.training.progress import notes
from models.training.splits import hold_out
from models.training.word2vec import import_gensim

Method = Literal["autoencoder", "lm", "word2vec"]
PRETRAINING_PLAN = Plan(epochs=3, learning_rate=4e-3, weight_decay=0.05, patience=None, bfloat16_on_cpu=True)
PRETRAINING_DROPOUTS = Dropouts(words=0.02, inputs=0.05, recurrent=0.05, outputs=0.05)
MOST_HELD_OUT = 2000


@dataclass(frozen=True)
class Pretraining:
    method: Method
    unlabelled: Sequence[str] = field(default=(), repr=False)
    plan: Plan = PRETRAINING_PLAN


def start_lstm(
    texts: Sequence[str],
    pretraining: Pretraining | None = None,
    shape: LstmShape | None = None,
    dropouts: Dropouts | None = None,
    *,
    unit: Unit = "words",
    vocabulary_size: int = 30_000,
    extra_tokens: Iterable[str] = (),
    seed: int = 0,
) -> Lstm:
    """Returns an LSTM to fine-tune on `texts`, with a vocabulary and any pretraining from those and the unlabelled."""
    tokens = [split(text, unit) for text in chain(texts, pretraining.unlabelled if pretraining else ())]
    torch.manual_seed(seed)
    lstm = Lstm(Vocabulary.count(tokens, unit, vocabulary_size, extra=extra_tokens), shape, PRETRAINING_DROPOUTS)
    if pretraining:
        pretrain(lstm, tokens, pretraining.method, pretraining.plan)
    lstm.dropouts = dropouts or Dropouts()
    torch.manual_seed(seed)  # What the caller builds next is the same, whether or not pretraining was resumed.
    return lstm.cpu()


def pretrain(lstm: Lstm, texts: Sequence[Sequence[str]], method: Method, plan: Plan = PRETRAINING_PLAN) -> History:
    """Trains `lstm` in place on texts that are already split."""
    texts = [text for text in texts if text]
    if len(texts) < 2:
        raise UserError("Pretraining needs at least two texts. Give a larger --unlabelled file.")
    if method == "word2vec":
        start_from_word2vec(lstm, texts, plan)
        return History()
    sides = hold_out(range(len(texts)), 0.05, str, most=MOST_HELD_OUT)
    training, held_out = (_sequences(lstm, [texts[row] for row in rows], method) for rows in sides)
    reproducing = method == "autoencoder"
    start_token_bias(lstm, training)
    # A small corpus needs small batches, to get enough steps.
    tokens = min(max(sum(map(len, training)) // 400, 512), 16_384 if training_device().type == "cuda" else 4096)
    return fit(
        lstm,
        lambda epoch: similar_length_rows(map(len, training), tokens, tokens, shuffle=True),
        lambda rows: lstm.sampled_loss([training[row] for row in rows], reproducing),
        lambda: {"loss": mean_token_loss(lstm, held_out, reproducing)},
        plan,
        name="Autoencoder" if reproducing else "Language model",
        data=texts,
    )


@torch.no_grad()
def mean_token_loss(lstm: Lstm, sequences: Sequence[np.ndarray], second_half: bool = False) -> float:
    batches = similar_length_rows(map(len, sequences), 4096, 4096)
    predictions = (lstm.predict([sequences[row] for row in rows], second_half) for rows in batches)
    return torch.cat([functional.nll_loss(*prediction, reduction="none") for prediction in predictions]).mean().item()


@torch.no_grad()
def start_token_bias(lstm: Lstm, sequences: Sequence[np.ndarray]) -> None:
    """Begins at the tokens' frequencies, which would otherwise take the first hundreds of steps to learn."""
    counts = np.bincount(np.concatenate([sequence[1:] for sequence in sequences]), minlength=len(lstm.vocabulary))
    lstm.token_bias.copy_(torch.from_numpy(np.log((counts + 0.1) / counts.sum())))


@torch.no_grad()
def start_from_word2vec(lstm: Lstm, texts: Sequence[Sequence[str]], plan: Plan = PRETRAINING_PLAN) -> None:
    gensim = import_gensim("Starting from word2vec")
    notes(plan.quiet).print(f"Learning word vectors from {len(texts):,} texts.")
    # With more than one worker, the result would depend on the threads' timing.
    vectors = gensim.models.Word2Vec(
        texts, vector_size=lstm.shape.embedding, min_count=1, epochs=plan.epochs, seed=plan.seed, workers=1
    ).wv
    known = [token for token in lstm.vocabulary.tokens if token in vectors]
    if len(known) > 1:
        found = torch.tensor(vectors[known])
        found = functional.normalize(found - found.mean(0)) * 0.15 * math.sqrt(lstm.shape.embedding)
        lstm.embeddings.weight[lstm.vocabulary.number(known).tolist()] = found.to(lstm.token_bias.device)


def _sequences(lstm: Lstm, texts: Iterable[Sequence[str]], method: Method) -> list[np.ndarray]:
    """An autoencoder is a language model that sees each text twice and is scored on the second time.

    A long text is cut into pieces, so that the gradient reaches from a piece's reproduction back to its reading.
    """
    longest = max(1, lstm.shape.backpropagation // 2 - 1)
    end = np.array([END], np.int32)
    times = 2 if method == "autoencoder" else 1
    return [
        np.concatenate([end, *[piece, end] * times])
        for text in texts
        for piece in np.array_split(lstm.vocabulary.number(text), math.ceil(len(text) / longest))
    ]
