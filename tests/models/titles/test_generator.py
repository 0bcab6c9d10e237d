"""These test the shipped weights."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from models.errors import UserError
from models.titles.coherence import fingerprints, is_among
from models.titles.disguises import is_offensive
from models.titles.generator import load_generator
from models.titles.sampling import Sampler, draw_from_nucleus
from models.titles.words import stutters, title_words
from models.versions import SHIPPED_FOLDER


@pytest.fixture(scope="module")
def generator():
    return load_generator(SHIPPED_FOLDER / "titles.safetensors")


def test_titles_are_distinct_clean_and_of_a_usual_length(generator):
    titles = generator.generate(100, seed=0)
    words = [tuple(title_words(title)) for title in titles]
    assert len(set(words)) == 100
    assert all(3 <= len(title.split()) <= 12 for title in titles)
    assert not any("<" in title or is_offensive(title) or title.islower() for title in titles)
    assert not any(map(stutters, words))
    assert 0 < sum("EDA" in title for title in titles) < 25
    assert any(": " in title or " - " in title for title in titles)


def test_a_seed_fixes_the_titles_whatever_their_count(generator):
    three = generator.generate(3, seed=-7)
    assert three == generator.generate(20, seed=-7)[:3]
    assert three != generator.generate(3, seed=8)
    assert generator.generate(3) != generator.generate(3)


def test_one_batch_is_dealt_to_several_callers_and_no_title_twice(generator, monkeypatch):
    batches, draw = [], Sampler.titles
    monkeypatch.setattr(Sampler, "titles", lambda *given: batches.append(given) or draw(*given))
    fresh = replace(generator)
    assert len({title for _ in range(2) for title in fresh.deal(3)}) == 6 and len(batches) == 1


def test_a_known_title_is_not_written_again(generator):
    first = title_words(generator.generate(1, seed=0)[0])
    knowing = replace(generator, known_titles=fingerprints([first]))
    assert first not in map(title_words, knowing.generate(10, seed=0))
    assert is_among(["getting", "started", "with", "kaggle"], generator.known_titles)


@pytest.mark.parametrize(
    "topic", ["quokkas", "xgboost", "house prices", "lord of the rings", "New York, New York", "🐧"]
)
def test_every_title_has_the_topic_and_more(generator, topic):
    titles = generator.generate(5, topic, seed=0)
    assert len(titles) == 5
    assert all(topic.lower() in title.lower() and len(title.split()) >= len(topic.split()) + 2 for title in titles)


def test_an_unseen_topic_takes_different_places(generator):
    assert len({title_words(title).index("quokkas") for title in generator.generate(15, "quokkas", seed=0)}) >= 3


def test_a_topics_meaning_chooses_its_frames(generator):
    method, animal, firm = (
        set(title_words(" ".join(generator.generate(8, topic, seed=0))))
        for topic in ("sparse attention kernels", "herons", "Broadcom")
    )
    assert "species" in animal - method - firm
    assert "stock" in firm - method - animal
    assert "eda" not in method and method & {"guide", "tutorial", "introduction", "beginners"}


def test_a_topic_cannot_break_the_line(generator):
    assert "Sea Otters" in generator.generate(1, "sea\n\u202eot\x1bters", seed=0)[0]


@pytest.mark.parametrize(
    ("topic", "cause"),
    [
        ("fuck\u200bing cats", "offend"),
        ("東京", "Latin letters"),
        ("x" * 10**6, "too long"),
        ("a b c d e f g h i", "too long"),
    ],
)
def test_refused_topics(generator, topic, cause):
    with pytest.raises(UserError, match=cause):
        generator.generate(3, topic)


@pytest.mark.parametrize("options", [{"temperature": 0}, {"temperature": float("nan")}, {"nucleus": 0}])
def test_impossible_sampling_is_refused(generator, options):
    with pytest.raises(UserError, match="must be"):
        generator.generate(1, **options)


def test_nucleus_sampling_keeps_the_proportions_inside_the_nucleus():
    chances = torch.tensor([0, 0.15, 0.5, 0.05, 0.3]).expand(4000, -1)
    drawn = draw_from_nucleus(chances, 0.7, np.random.default_rng(0))
    assert (drawn.bincount(minlength=5) / 4000).tolist() == pytest.approx([0, 0, 0.625, 0, 0.375], abs=0.02)
