"""Trains the shipped reader: `python -m recipes.reader.train FOLDER`, which also holds caches and checkpoints."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from models.nn.batching import padded, similar_length_rows
from models.nn.encoder import Encoder
from models.nn.packing import LARGE_MATRIX, pack
from models.nn.task_encoder import TaskEncoder
from models.reader.labels import BEATS, KINDS, LEVELS
from models.reader.network import MAX_TOKENS, ReaderNetwork, reader_input, significance_loss, significance_of
from models.reader.reader import Reader
from models.storage import save_model
from models.training.loop import Plan, fit
from recipes.reader.data import LATE_DAYS, LabelledStory, day_stories, graded_stories
from recipes.reader.groups import GroupBatch, contrastive_loss, group_batches
from recipes.reader.teachers import other_subjects, teacher_targets

VALIDATION_ROWS = 800
HEADLINE_ALONE = 0.25  # Many sources give no summary, so this share of the summaries is hidden in each epoch.
TEACHERS_SHARE = 0.25  # Their estimate of a story's level evens out the noise in a single label.
MEANING_WEIGHT, SIGNIFICANCE_WEIGHT, KIND_WEIGHT, BEAT_WEIGHT = 2.0, 3.0, 0.4, 0.2
GROUPS_WEIGHT = 0.35
UNLABELLED = -100  # torch's cross entropy skips this class.


def train(stories: Sequence[LabelledStory], folder: Path) -> ReaderNetwork:
    torch.manual_seed(0)
    source = Encoder.from_pretrained()
    network = ReaderNetwork(TaskEncoder.from_encoder(source, source.shape.num_hidden_layers, MAX_TOKENS))
    vectors = teacher_targets(stories, network.encoder.width, folder)
    significance = _significance_targets(stories, vectors)
    kinds = torch.tensor([KINDS.index(story.kind) if story.kind else UNLABELLED for story in stories])
    beats = torch.tensor([BEATS.index(story.beat) if story.beat else UNLABELLED for story in stories])
    whole = network.encoder.tokenize([reader_input(story.headline, story.summary) for story in stories])
    alone = network.encoder.tokenize([reader_input(story.headline, "") for story in stories])
    order = torch.randperm(len(stories)).tolist()
    validation = [row for row in order if stories[row].kind][:VALIDATION_ROWS]
    late_keys = {story.key for day in LATE_DAYS for story in day_stories(day)}
    late = [row for row in sorted(set(order) - set(validation)) if stories[row].key in late_keys]
    early = sorted(set(order) - set(validation) - set(late))
    _start_projection(network, [stories[row] for row in order[:3000]], vectors[order[:3000]])

    def batches(training: Sequence[int]) -> list[tuple[list[int], Tensor]]:
        hidden = (torch.rand(len(training)) < HEADLINE_ALONE).tolist()
        texts = [alone[row] if hide else whole[row] for row, hide in zip(training, hidden, strict=True)]
        found = similar_length_rows(map(len, texts), rows=48, tokens=1600, shuffle=True)
        return [([training[n] for n in batch], padded([texts[n] for n in batch])) for batch in found]

    def loss(batch: tuple[list[int], Tensor]) -> Tensor:
        rows, ids = batch
        outputs = network(ids, ids != 0)
        return (
            MEANING_WEIGHT * (1 - (outputs.vectors * vectors[rows]).sum(1)).mean()
            + SIGNIFICANCE_WEIGHT * significance_loss(outputs.levels, significance[rows])
            + KIND_WEIGHT * functional.cross_entropy(outputs.kinds, kinds[rows], reduction="none").mean()
            + BEAT_WEIGHT * functional.cross_entropy(outputs.beats, beats[rows], reduction="none").mean()
        )

    def validate() -> dict[str, float]:
        ids = padded([whole[row] for row in validation])
        outputs = network(ids, ids != 0)
        levels = torch.tensor([stories[row].level for row in validation])
        return {
            "cosine": float((outputs.vectors * vectors[validation]).sum(1).mean()),
            "correlation": float(torch.corrcoef(torch.stack([significance_of(outputs.levels), levels]))[0, 1]),
            "kind": float((outputs.kinds.argmax(1) == kinds[validation]).float().mean()),
        }

    heads = [weight for name, weight in network.named_parameters() if not name.startswith("encoder.")]

    def groups(heads_rate: float) -> list[dict[str, Any]]:
        return [{"params": list(network.encoder.parameters())}, {"params": heads, "lr": heads_rate}]

    plan = Plan(3, 1.5e-4, patience=None, monitor="cosine", maximize=True, checkpoints=folder, bfloat16_on_cpu=True)
    fit(network, lambda _: batches(early), loss, validate, plan, name="Reader", groups=groups(1e-3))
    _save(network, folder / "first_stage.safetensors")

    # The second stage adds stories that belong together, among half an epoch of the first, which holds it in place.
    grouped = group_batches(lambda some: Reader(network).read([(s.headline, s.summary) for s in some]).vectors)

    def mixed_batches(_epoch: int) -> list[tuple[list[int], Tensor] | GroupBatch]:
        every = [*batches(early)[::2], *batches(2 * late), *grouped]
        return [every[number] for number in torch.randperm(len(every)).tolist()]

    def mixed_loss(batch: tuple[list[int], Tensor] | GroupBatch) -> Tensor:
        if not isinstance(batch, GroupBatch):
            return loss(batch)
        texts = network.encoder.tokenize([reader_input(story.headline, story.summary) for story in batch.stories])
        parts = similar_length_rows(map(len, texts), rows=len(texts) // 2 + 1)
        found = [network(ids := padded([texts[row] for row in rows]), ids != 0).vectors for rows in parts]
        in_order = torch.cat(found)[torch.tensor([row for rows in parts for row in rows]).argsort()]
        return GROUPS_WEIGHT * contrastive_loss(in_order, batch)

    plan = replace(plan, epochs=1, learning_rate=6e-5, seed=1)
    fit(network, mixed_batches, mixed_loss, validate, plan, name="Reader, second stage", groups=groups(2e-4))
    return network


def _significance_targets(stories: Sequence[LabelledStory], vectors: Tensor) -> Tensor:
    """Blends each label with a linear model's estimate from the teachers, which alone serves where there is none."""
    labels = torch.tensor([torch.nan if story.level is None else story.level / LEVELS for story in stories])
    known = ~labels.isnan()
    weights, bias = _ridge(vectors[known], labels[known, None])
    estimates = (vectors @ weights + bias)[:, 0].clamp(0, 1)
    return torch.where(known, labels.lerp(estimates, TEACHERS_SHARE), estimates)


def _start_projection(network: ReaderNetwork, stories: Sequence[LabelledStory], targets: Tensor) -> None:
    """Maps the pretrained vectors onto the teachers' first, so that training need not turn the layers around."""
    means = network.encoder.eval().embed([reader_input(story.headline, story.summary) for story in stories])
    weights, bias = _ridge(means, targets, penalty=10.0)
    network.projection.weight.data, network.projection.bias.data = weights.T.contiguous(), bias


def _ridge(inputs: Tensor, targets: Tensor, penalty: float = 1.0) -> tuple[Tensor, Tensor]:
    centred = inputs - inputs.mean(0)
    weights = torch.linalg.solve(centred.T @ centred + penalty * torch.eye(inputs.shape[1]), centred.T @ targets)
    return weights, targets.mean(0) - inputs.mean(0) @ weights


def _save(network: ReaderNetwork, path: Path) -> None:
    settings = {"task": "reader", "encoder": network.encoder.settings()}
    save_model(path, pack(network.state_dict(), LARGE_MATRIX), settings)


def main(folder: Path) -> None:
    _save(train([*graded_stories(), *other_subjects()], folder), folder / "significance.safetensors")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
