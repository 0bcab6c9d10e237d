import numpy as np
import pytest
import torch

from models.nn.lstm import LstmShape
from models.nn.vocabulary import Vocabulary
from models.titles.fitting import perplexity, tiers_by_votes
from models.titles.language_model import MODEST, POPULAR, TITLE_MARKS, UNRATED, TitleLstm
from models.titles.train import learn_style


def tiny(words):
    torch.manual_seed(0)
    return TitleLstm(Vocabulary([*words.split(), *TITLE_MARKS]), LstmShape(4, 4)).eval()


@pytest.mark.parametrize(
    ("votes", "tiers"),
    [
        ([None, None], [POPULAR, POPULAR]),
        ([9, 5, 1, None], [POPULAR, POPULAR, MODEST, UNRATED]),
        ([0, 0, 0, 2], [MODEST, MODEST, MODEST, POPULAR]),
    ],
)
def test_voted_titles_are_preferred(votes, tiers):
    assert tiers_by_votes(votes) == tiers


def test_a_uniform_model_has_the_perplexity_of_its_vocabulary():
    lstm = tiny("a b c")
    for parameter in lstm.parameters():
        parameter.data.zero_()
    titles = [["a", "unseen"], ["b", "c", "b"]]
    assert perplexity(lstm, titles, {POPULAR: 0.3, MODEST: 0.7}) == pytest.approx(len(lstm.vocabulary))


def test_a_prediction_does_not_see_the_words_after_it():
    lstm = tiny("a b c")
    first, second = (lstm.predict([lstm.number_title(["a", last])])[0] for last in "bc")
    assert torch.equal(first[:2], second[:2])
    assert not torch.equal(first[2], second[2])


def test_the_style_comes_from_the_typed_titles():
    lstm = tiny("quoknet wombat zero shot notes")
    style = learn_style(lstm, ["QuokNet | Zero-Shot Notes", "Wombat | QuokNet Notes 🚀"] * 20 + ["quoknet notes"] * 99)
    assert (style.spell("quoknet"), style.spell("zero shot")) == ("QuokNet", "Zero-Shot")
    assert (style.break_marks, style.emoji_share) == ({" | ": 1}, 0.5)
    words = ["wombat", "quoknet", "notes"]
    signs = lstm.break_signs([words])[0]
    assert "Wombat | QuokNet Notes" in style.format(words, signs, np.random.default_rng(0), range(0), "")
