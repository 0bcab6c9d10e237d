"""Trains slow teachers on the labels, so that a small student can learn their mean opinion."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.errors import UserError
from models.frontpage.calibration import sigmoid
from models.frontpage.items import Item
from models.frontpage.networks.base import Inputs
from models.frontpage.networks.encoder import EncoderNetwork
from models.frontpage.networks.features import HEADLINE_FIGURES
from models.frontpage.outcomes import Floats
from models.frontpage.train.fitting import TrainingSet
from models.frontpage.train.recipe import Recipe, recipe_for
from models.nn.encoder import Encoder, base_encoder


def teacher_encoder(name_or_folder: str) -> Encoder | None:
    """None stands for a head on the frozen base encoder, which is the cheapest teacher."""
    if name_or_folder == "frozen":
        return None
    encoder = Encoder.from_pretrained(name_or_folder)
    if encoder.tokenizer.get_vocab() != base_encoder().tokenizer.get_vocab():
        raise UserError(
            f"{name_or_folder} has another vocabulary than the base encoder. Try intfloat/e5-small-v2 as the teacher."
        )
    return encoder


def teacher_recipe(student: Recipe, number: int, encoder: Encoder | None) -> Recipe:
    recipe = recipe_for(
        "encoder", layers=encoder.shape.num_hidden_layers if encoder else 0, half_life=student.half_life
    )
    if encoder:  # One pass, since a teacher that knew its rows by heart would only hand their noise on.
        wider = encoder.shape.hidden_size / base_encoder().shape.hidden_size
        recipe = replace(recipe, epochs=1, learning_rate=recipe.learning_rate / wider)
    return replace(
        recipe, word_rate=student.word_rate, keep_negatives=student.keep_negatives, seed=100 * student.seed + number
    )


def as_of_today(student: EncoderNetwork, inputs: Inputs) -> Inputs:
    """Teachers are asked how each row would do now, in the sample that is served."""
    setting = inputs["setting"].clone()
    setting[:, HEADLINE_FIGURES:] = student.read([Item("")])["setting"][:, HEADLINE_FIGURES:]
    return inputs.replace(setting=setting)


def distilled_set(asked: Inputs, teacher_logits: Sequence[Floats], labelled: TrainingSet) -> TrainingSet:
    """Each teacher's logits are (views, rows)."""
    usual_log_odds = float(np.median(labelled.offsets[:, 0]))
    wanted = sigmoid(np.stack(teacher_logits).mean(0) + usual_log_odds)[..., None]
    ones = np.ones((len(asked), 1))
    return TrainingSet(asked, wanted, ones, ones * usual_log_odds, labelled.ages, labelled.labels, distilled=True)
