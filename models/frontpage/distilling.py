"""Large, slow teachers are fine-tuned on the labels, and a small student learns their mean opinion."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.encoder import Encoder, base_encoder
from models.errors import UserError
from models.frontpage.calibration import sigmoid
from models.frontpage.encoded import EncoderNetwork
from models.frontpage.features import HEADLINE_FIGURES
from models.frontpage.fitting import Lesson
from models.frontpage.items import Item, plain_item
from models.frontpage.network import Inputs
from models.frontpage.outcomes import Floats
from models.frontpage.recipe import Recipe, recipe_for


def teacher_encoder(name_or_folder: str) -> Encoder:
    encoder = Encoder.from_pretrained(name_or_folder)
    if encoder.tokenizer.get_vocab() != base_encoder().tokenizer.get_vocab():
        raise UserError(
            f"{name_or_folder} has another vocabulary than the base encoder. Try intfloat/e5-base-v2 as the teacher."
        )
    return encoder


def teacher_recipe(student: Recipe, number: int, encoder: Encoder) -> Recipe:
    """A wider encoder needs a lower rate, and fewer passes."""
    wider = encoder.shape.hidden_size / base_encoder().shape.hidden_size
    recipe = recipe_for(
        "encoder", layers=len(encoder.layers), epochs=1 if wider > 1 else 2, half_life=student.half_life
    )
    rate = recipe.learning_rate / wider
    return replace(recipe, learning_rate=rate, keep_negatives=student.keep_negatives, seed=100 * student.seed + number)


def questions(student: EncoderNetwork, studied: Inputs, unlabelled: Sequence[str]) -> Inputs:
    """What the teachers are asked: each row as if it were submitted today, and the unlabelled headlines."""
    setting = studied["setting"].clone()
    setting[:, HEADLINE_FIGURES:] = student.read([Item("")])["setting"][:, HEADLINE_FIGURES:]
    asked = studied.replace(setting=setting)
    return asked + student.read([plain_item(Item(text)) for text in unlabelled]) if unlabelled else asked


def student_lesson(asked: Inputs, opinions: Sequence[Floats], labelled: Lesson) -> Lesson:
    """`opinions` are each teacher's logits, (views, rows)."""
    usual_log_odds = float(np.median(labelled.offsets[:, 0]))
    wanted = sigmoid(np.stack(opinions).mean(0) + usual_log_odds)[..., None]
    ones = np.ones((len(asked), 1))
    return Lesson(asked, wanted, ones, ones * usual_log_odds, labelled.ages, labelled.labels, distilled=True)
