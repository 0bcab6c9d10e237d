"""Turns the teachers' vectors and our labels into what the reader should say of each training text."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.reader.labels import BEATS, KINDS, LEVELS, MEANING_WIDTH, SUBJECT_WIDTH
from models.reader.network import levels_above, significance_loss
from models.training.loop import Plan, fit, training_device
from recipes.reader.data import LabelledStory
from recipes.reader.teachers import TEACHERS, vectors_file
from recipes.reader.texts import Texts

VALIDATION_EVERY = 32  # graded stories
UNLABELLED = -100  # torch's cross entropy skips this class.

FAMILY_WEIGHTS = {"communities": 1.0, "researchers": 0.6, "sharers": 0.7, "sites": 0.7}
SUBJECT_PLAN = Plan(1, 3e-3, weight_decay=0.05, patience=None, bfloat16_on_cpu=True, quiet=True)
SUBJECT_STEPS, SUBJECT_BATCH = 600, 512
HIDDEN, DROPOUT, SHARPNESS = 512, 0.35, 12.0

GRADES_PLAN = Plan(10, 1e-2, patience=None, quiet=True)
LEVEL_TRUST, CLASS_TRUST = 0.75, 0.85  # The teachers' estimate has the rest, which evens out a single label's noise.


class Targets(NamedTuple):
    meanings: Tensor  # unit vectors, as is the next
    subjects: Tensor
    levels: Tensor  # chances, as are the next two
    kinds: Tensor
    beats: Tensor


def targets_of(folder: Path, data: Texts) -> Targets:
    torch.manual_seed(0)
    graded = len(data.graded)
    # As many other texts as graded ones are drawn, so that news is half of what counts as usual.
    usual = torch.cat([torch.arange(graded), torch.linspace(graded, len(data.texts) - 1, graded).long()])
    parts = [functional.normalize(torch.load(vectors_file(folder, name)).float()) for name in TEACHERS]
    vectors = torch.cat([functional.normalize(part - part[usual].mean(0)) for part in parts], 1).to(training_device())
    components = torch.linalg.eigh(vectors[usual].T @ vectors[usual]).eigenvectors[:, -MEANING_WIDTH:]
    meanings = functional.normalize(vectors @ components)
    vectors *= 8  # This brings each number near the size that a new layer expects.
    return Targets(meanings, _subjects(vectors, data.circles), *_grades(vectors, data.graded))


def labels_of(stories: Sequence[LabelledStory]) -> tuple[Tensor, Tensor, Tensor]:
    levels = torch.tensor([(story.level or 0.0) / LEVELS for story in stories])
    kinds = torch.tensor([KINDS.index(story.kind) if story.kind else UNLABELLED for story in stories])
    beats = torch.tensor([BEATS.index(story.beat) if story.beat else UNLABELLED for story in stories])
    device = training_device()
    return levels.to(device), kinds.to(device), beats.to(device)


def _grades(vectors: Tensor, stories: Sequence[LabelledStory]) -> tuple[Tensor, Tensor, Tensor]:
    """Blends each label with a linear model's estimate from the teachers, which alone serves where there is none."""
    levels, kinds, beats = labels_of(stories)
    widths = [LEVELS, len(KINDS), len(BEATS)]
    model = nn.Linear(vectors.shape[1], sum(widths))
    training = torch.tensor([row for row in range(len(stories)) if row % VALIDATION_EVERY])

    def loss(rows: Tensor) -> Tensor:
        of_levels, of_kinds, of_beats = model(vectors[rows]).split(widths, 1)
        of_classes = functional.cross_entropy(of_kinds, kinds[rows]) + functional.cross_entropy(of_beats, beats[rows])
        return 3 * significance_loss(of_levels, levels[rows]) + of_classes

    fit(model, lambda _: training[torch.randperm(len(training))].split(256), loss, None, GRADES_PLAN)
    of_levels, of_kinds, of_beats = model(vectors).detach().split(widths, 1)
    of_levels, of_kinds, of_beats = of_levels.sigmoid(), of_kinds.softmax(1), of_beats.softmax(1)
    of_levels[: len(stories)].lerp_(levels_above(levels), LEVEL_TRUST)
    for chances, labels in ((of_kinds, kinds), (of_beats, beats)):
        known = (labels != UNLABELLED).nonzero()[:, 0]
        chances[known] = chances[known].lerp(functional.one_hot(labels[known], chances.shape[1]).float(), CLASS_TRUST)
    return of_levels, of_kinds, of_beats


def _subjects(vectors: Tensor, circles: Mapping[str, Sequence[Sequence[int]]]) -> Tensor:
    """Learns to guess a text's circle, so that texts which the same people choose come to lie together."""
    device = vectors.device
    reading = nn.Sequential(
        nn.Dropout(DROPOUT), nn.Linear(vectors.shape[1], HIDDEN), nn.GELU(), nn.Linear(HIDDEN, SUBJECT_WIDTH)
    )
    guesses = nn.ModuleDict({family: nn.Linear(SUBJECT_WIDTH, len(own)) for family, own in circles.items()})
    members = {
        family: torch.tensor([(row, number) for number, rows in enumerate(own) for row in rows], device=device)
        for family, own in circles.items()
    }

    def subjects_of(some: Tensor) -> Tensor:
        return functional.normalize(reading(some).float())

    def loss(_step: int) -> Tensor:
        total = torch.zeros((), device=device)
        for family, guess in guesses.items():
            rows, numbers = members[family][torch.randint(len(members[family]), (SUBJECT_BATCH,), device=device)].T
            centres = SHARPNESS * functional.normalize(guess.get_parameter("weight"))
            logits = functional.linear(subjects_of(vectors[rows]), centres, guess.get_parameter("bias"))
            total = total + FAMILY_WEIGHTS[family] * functional.cross_entropy(logits, numbers)
        return total

    fit(nn.ModuleList([reading, guesses]), lambda _: range(SUBJECT_STEPS), loss, None, SUBJECT_PLAN)
    with torch.no_grad():
        return subjects_of(vectors)
