"""Large, slow teachers are fine-tuned on the labels, and a small student learns their mean opinion."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.frontpage.calibration import sigmoid
from models.frontpage.encoded import EncoderNetwork
from models.frontpage.features import HEADLINE_FIGURES
from models.frontpage.fitting import Lesson
from models.frontpage.items import Item, plain_item
from models.frontpage.network import Inputs
from models.frontpage.outcomes import Floats
from models.frontpage.recipe import Recipe, recipe_for


def teacher_recipe(student: Recipe, number: int, layers: int) -> Recipe:
    recipe = recipe_for("encoder", layers=layers, epochs=2, half_life=student.half_life)
    return replace(recipe, keep_negatives=student.keep_negatives, seed=100 * student.seed + number)


def questions(student: EncoderNetwork, studied: Inputs, unlabelled: Sequence[str]) -> Inputs:
    """What the teachers are asked: each row as if it were submitted today, and the unlabelled headlines."""
    setting = studied["setting"].clone()
    setting[:, HEADLINE_FIGURES:] = student.read([Item("")])["setting"][:, HEADLINE_FIGURES:]
    asked = studied.replace(setting=setting)
    return asked + student.read([plain_item(Item(text)) for text in unlabelled]) if unlabelled else asked


def student_lesson(asked: Inputs, opinions: Sequence[Floats], labelled: Lesson) -> Lesson:
    """`opinions` are each teacher's logits, (views, rows)."""
    usual_log_odds = float(np.median(labelled.offsets[:, 0]))
    wanted = sigmoid(np.mean(opinions, 0, dtype=np.float32) + usual_log_odds)[..., None]
    ones = np.ones((len(asked), 1))
    return Lesson(asked, wanted, ones, ones * usual_log_odds, labelled.ages, labelled.labels, distilled=True)
