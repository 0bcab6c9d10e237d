"""Distils the teachers into the shipped reader: `python -m recipes.reader.train FOLDER`, after `teachers`."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from models.nn.batching import padded
from models.nn.encoder import Encoder
from models.nn.packing import LARGE_MATRIX, pack
from models.nn.task_encoder import TaskEncoder
from models.reader.labels import MEANING_WIDTH
from models.reader.network import MAX_TOKENS, ReaderNetwork, reader_input, significance_of
from models.storage import save_model
from models.training.loop import Plan, fit, training_device
from recipes.reader.data import Text
from recipes.reader.groups import GroupBatch, contrastive_loss, group_batches
from recipes.reader.targets import UNLABELLED, VALIDATION_EVERY, Targets, labels_of, targets_of
from recipes.reader.texts import Texts, training_texts

LAYERS, RANK = 4, 64
BATCH_TOKENS = 1600
PLAN = Plan(5, 2.5e-4, 0.03, warmup=0.03, patience=None, monitor="meaning", maximize=True, bfloat16_on_cpu=True)
EVENTS_PLAN = Plan(1, 6e-5, patience=None, monitor="meaning", maximize=True, seed=1, bfloat16_on_cpu=True)
MEANING_WEIGHT, SUBJECT_WEIGHT, SIGNIFICANCE_WEIGHT, KIND_WEIGHT, BEAT_WEIGHT = 2.0, 1.0, 4.0, 0.3, 0.1
GROUPS_WEIGHT = 0.1

Batch = tuple[Tensor, int]  # the numbers of examples, and the length that they share


class Examples:
    """Makes batches of one length, which need no padding or mask."""

    def __init__(self, encoder: TaskEncoder, texts: Sequence[Text], held_out: Sequence[int]) -> None:
        rows = sorted(set(range(len(texts))) - set(held_out))
        summarised = [row for row in rows if texts[row][1]]
        # A headline alone learns its whole story's targets too, as many sources give no summary.
        inputs = [reader_input(*texts[row]) for row in rows] + [reader_input(texts[row][0], "") for row in summarised]
        tokens = encoder.tokenize(inputs)
        device = training_device()
        self.rows = torch.tensor(rows + summarised, device=device)
        self.lengths = torch.tensor([len(each) for each in tokens], device=device)
        self.ids = torch.zeros(len(tokens), encoder.max_tokens, dtype=torch.int32, device=device)
        filled = torch.arange(encoder.max_tokens, device=device) < self.lengths[:, None]
        self.ids[filled] = torch.tensor([token for each in tokens for token in each], dtype=torch.int32, device=device)

    def batches(self) -> list[Batch]:
        shuffled = torch.randperm(len(self.rows), device=self.rows.device)
        ordered = shuffled[self.lengths[shuffled].argsort(stable=True)]
        lengths, counts = (each.tolist() for each in self.lengths[ordered].unique_consecutive(return_counts=True))
        found = [
            (some, length)
            for length, same in zip(lengths, ordered.split(counts), strict=True)
            for some in same.tensor_split(-(-len(same) * length // BATCH_TOKENS))
        ]
        return [found[number] for number in torch.randperm(len(found)).tolist()]


def new_network(texts: Sequence[Text], meanings: Tensor) -> ReaderNetwork:
    """Maps the pretrained vectors onto the teachers' first, so that training need not turn the layers around."""
    torch.manual_seed(0)
    network = ReaderNetwork(TaskEncoder.from_encoder(Encoder.from_pretrained(), LAYERS, MAX_TOKENS, rank=RANK))
    rows = torch.randperm(len(texts))[:4000].tolist()
    means, goals = network.encoder.eval().embed([reader_input(*texts[row]) for row in rows]), meanings[rows].cpu()
    centred = means - means.mean(0)
    weights = torch.linalg.solve(centred.T @ centred + 10 * torch.eye(means.shape[1]), centred.T @ goals)
    network.projection.load_state_dict({"weight": weights.T, "bias": goals.mean(0) - means.mean(0) @ weights})
    return network.to(training_device())


class Lessons:
    def __init__(self, network: ReaderNetwork, data: Texts, targets: Targets) -> None:
        self.network, self.targets = network, targets
        self.held_out = list(range(0, len(data.graded), VALIDATION_EVERY))
        self.examples = Examples(network.encoder, data.texts, self.held_out)
        self.held_out_ids = self._ids([data.texts[row] for row in self.held_out])
        self.levels, self.kinds, _ = labels_of([data.graded[row] for row in self.held_out])

    def distil(self, plan: Plan) -> None:
        fit(self.network, lambda _: self.examples.batches(), self._loss, self._validate, plan, name="Reader")

    def teach_events(self, plan: Plan) -> None:
        """Draws the tellings of one event together. Each step has a batch of the first stage too, as an anchor."""
        with torch.no_grad():
            groups = group_batches(lambda texts: self._vectors(texts).cpu())

        def batches(_epoch: int) -> list[tuple[Batch, GroupBatch]]:
            return list(zip(self.examples.batches(), groups, strict=False))

        def loss(batch: tuple[Batch, GroupBatch]) -> Tensor:
            anchor, group = batch
            return self._loss(anchor) + GROUPS_WEIGHT * contrastive_loss(self._vectors(group.texts), group)

        fit(self.network, batches, loss, self._validate, plan, name="Reader, events")

    def _loss(self, batch: Batch) -> Tensor:
        (numbers, length), targets = batch, self.targets
        outputs, rows = self.network(self.examples.ids[numbers, :length]), self.examples.rows[numbers]
        meaning, subject = _cosines(outputs.vectors, targets, rows)
        loss = (
            MEANING_WEIGHT * (1 - meaning)
            + SUBJECT_WEIGHT * (1 - subject)
            + SIGNIFICANCE_WEIGHT * functional.binary_cross_entropy_with_logits(outputs.levels, targets.levels[rows])
            + KIND_WEIGHT * functional.cross_entropy(outputs.kinds, targets.kinds[rows])
            + BEAT_WEIGHT * functional.cross_entropy(outputs.beats, targets.beats[rows])
        )
        # A rare length makes a small batch, which must not count as much as a full one.
        return loss * min(1.0, 2 * len(numbers) * length / BATCH_TOKENS)

    def _validate(self) -> dict[str, float]:
        outputs = self.network(self.held_out_ids, self.held_out_ids != 0)
        meaning, subject = _cosines(outputs.vectors, self.targets, self.held_out)
        return {
            "meaning": float(meaning),
            "subject": float(subject),
            "correlation": float(torch.corrcoef(torch.stack([significance_of(outputs.levels), self.levels]))[0, 1]),
            "kind": float((outputs.kinds.argmax(1) == self.kinds)[self.kinds != UNLABELLED].float().mean()),
        }

    def _ids(self, texts: Sequence[Text]) -> Tensor:
        return padded(self.network.encoder.tokenize([reader_input(*text) for text in texts])).to(training_device())

    def _vectors(self, texts: Sequence[Text]) -> Tensor:
        ids = self._ids(texts)
        return self.network(ids, ids != 0).vectors


def _cosines(vectors: Tensor, targets: Targets, rows: Tensor | list[int]) -> tuple[Tensor, Tensor]:
    meaning = functional.cosine_similarity(vectors[:, :MEANING_WIDTH], targets.meanings[rows])
    return meaning.mean(), functional.cosine_similarity(vectors[:, MEANING_WIDTH:], targets.subjects[rows]).mean()


def save(network: ReaderNetwork, path: Path) -> None:
    settings = {"task": "reader", "encoder": network.encoder.settings()}
    save_model(path, pack(network.state_dict(), LARGE_MATRIX), settings)


def main(folder: Path) -> None:
    data = training_texts()
    targets = targets_of(folder, data)
    lessons = Lessons(new_network(data.texts, targets.meanings), data, targets)
    lessons.distil(replace(PLAN, checkpoints=folder))
    lessons.teach_events(EVENTS_PLAN)
    save(lessons.network, folder / "significance.safetensors")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
