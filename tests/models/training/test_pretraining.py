import random

import numpy as np
import pytest
import torch

from models.errors import UserError
from models.nn.lstm import Dropouts, LstmShape
from models.nn.vocabulary import END
from models.training.loop import Plan
from models.training.pretraining import Pretraining, mean_token_loss, start_lstm
from tests.support.optional import needs_gensim

SHAPE = LstmShape(12, 24)
PLAN = Plan(epochs=25, learning_rate=0.05, patience=None, quiet=True)


def test_the_language_model_learns_the_unlabelled_text():
    lstm = start_lstm(["shares"], Pretraining("lm", ["shares fell sharply today"] * 20, PLAN), SHAPE)
    sequence = np.append(lstm.vocabulary.encode("shares fell sharply today"), END)
    assert mean_token_loss(lstm.eval(), [sequence]) < 0.1


def test_the_autoencoder_reproduces_what_no_language_model_could_guess():
    chance = random.Random(0)
    texts = ["".join(chance.choices("abcd", k=2)) for _ in range(200)]
    lstm = start_lstm(texts, Pretraining("autoencoder", plan=PLAN), SHAPE, unit="characters").eval()
    for text in ("ab", "ba", "dc"):
        once = lstm.vocabulary.encode(text)
        chances, targets = lstm.predict([np.array([*once, *once, END])], second_half=True)
        assert chances.argmax(1).tolist() == targets.tolist()


def test_a_text_longer_than_the_backpropagation_is_still_learned():
    text, shape = "a b c d " * 10, LstmShape(12, 24, backpropagation=10)
    lstm = start_lstm([text] * 3, Pretraining("lm", plan=PLAN), shape).eval()
    assert mean_token_loss(lstm, [lstm.vocabulary.encode("a b c d")]) < 0.1


@needs_gensim
def test_word2vec_starts_words_of_one_context_together():
    chance = random.Random(0)
    kinds = [[f"{kind}{letter}" for letter in "abcdefghijklmnop"] for kind in ("fruit", "metal")]
    texts = [" ".join(chance.choices(kind, k=8)) for kind in kinds * 200]
    lstm = start_lstm(texts, Pretraining("word2vec", plan=PLAN), SHAPE)
    fruit, other_fruit, metal = lstm.embeddings.weight[lstm.vocabulary.number(["fruita", "fruitb", "metala"]).tolist()]
    assert torch.cosine_similarity(fruit, other_fruit, 0) > 0.5 > torch.cosine_similarity(fruit, metal, 0)


def test_the_seed_fixes_the_start_and_the_callers_dropouts_are_set():
    dropouts = Dropouts(words=0.4)
    first, second = (start_lstm(["a a"], None, SHAPE, dropouts, extra_tokens=["site:x"], seed=3) for _ in range(2))
    assert torch.equal(first.embeddings.weight, second.embeddings.weight)
    assert (first.dropouts, first.vocabulary.tokens[3:]) == (dropouts, ["a", "site:x"])


def test_nothing_to_pretrain_on_is_a_clear_error():
    with pytest.raises(UserError, match="at least two texts"):
        start_lstm(["one"], Pretraining("lm", ["", " "]), SHAPE)
