"""Fine-tunes the pretrained encoder on two labels, for the row beside the LSTMs in `benchmarks.pretraining`."""

import os
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from models.classifier.train import Labelled
from models.nn.batching import padded, similar_length_rows
from models.nn.encoder import Encoder
from models.nn.hub import DEFAULT_ENCODER
from models.nn.task_encoder import mean_state
from models.training.loop import History, Plan, fit, training_device


def tune_encoder(
    training: Sequence[Labelled], validation: Sequence[Labelled], test: Sequence[Labelled], seed: int
) -> tuple[float, History]:
    """Returns the test error, and how training went."""
    encoder = Encoder.from_pretrained(os.environ.get("NEWSDESK_ENCODER") or DEFAULT_ENCODER)
    encoder.embeddings.words.requires_grad_(False)
    head = nn.Linear(encoder.shape.hidden_size, 1)
    device = training_device()

    def encoded(rows: Sequence[Labelled]) -> tuple[list[np.ndarray], Tensor]:
        ids = encoder.tokenize([row.text for row in rows], encoder.embeddings.positions.num_embeddings)
        return [np.array(text) for text in ids], torch.tensor([float(row.label == "positive") for row in rows])

    def judge(part: tuple[list[np.ndarray], Tensor], rows: list[int]) -> tuple[Tensor, Tensor]:
        texts, truth = part
        ids = padded([texts[row] for row in rows]).to(device)
        mask = ids != 0
        mean = mean_state(encoder(ids, mask), mask)
        return head(mean)[:, 0].float(), truth[rows].to(device)

    @torch.no_grad()
    def error(part: tuple[list[np.ndarray], Tensor]) -> float:
        judged = (judge(part, rows) for rows in similar_length_rows(map(len, part[0]), tokens=65_536))
        return torch.cat([(logits > 0) != truth for logits, truth in judged]).float().mean().item()

    learned, held_out = encoded(training), encoded(validation)

    def loss(rows: list[int]) -> Tensor:
        with sdpa_kernel([SDPBackend.MATH, SDPBackend.EFFICIENT_ATTENTION]):  # The CPU's fused one is slow backwards.
            return functional.binary_cross_entropy_with_logits(*judge(learned, rows))

    history = fit(
        nn.ModuleList([encoder, head]),
        lambda epoch: similar_length_rows(map(len, learned[0]), 64, 64 * 512, shuffle=True),
        loss,
        lambda: {"error": error(held_out)},
        Plan(epochs=2, learning_rate=1e-4, warmup=0.1, monitor="error", seed=seed, bfloat16_on_cpu=True),
        name="Encoder",
    )
    return error(encoded(test)), history
