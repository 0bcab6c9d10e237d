import math

import numpy as np
import pytest
from hypothesis import given, settings, strategies

from models.errors import UserError
from models.frontpage.items import HACKER_NEWS, Item
from models.frontpage.metrics import calibration_error
from models.frontpage.scorer import load_scorer
from models.storage import load_model, save_model
from models.versions import SHIPPED_FOLDER
from recipes.frontpage.data import examples, year_of
from recipes.frontpage.train import HELD_OUT_FROM, chances_by_other_years

SHIPPED = SHIPPED_FOLDER / "frontpage.safetensors"
STORY = Item("How I wrote a tiny SQLite clone in C", "github.com", path="/someone/tiny")


@pytest.fixture(scope="module")
def scorer():
    return load_scorer(SHIPPED)


def test_the_shipped_model_knows_hacker_news(scorer):
    story, spam = scorer.chances([STORY, Item("10 Best Digital Marketing Agencies for Your Business", "medium.com")])
    assert scorer.audience == HACKER_NEWS
    assert spam < scorer.usual_rate < story


def test_a_chance_does_not_depend_on_its_batch(scorer):
    items = [Item(f"{'very ' * (n % 7)}fast parser number {n}", STORY.domain if n % 2 else "") for n in range(300)]
    assert scorer.chances(items)[:14] == pytest.approx([scorer.chances([item])[0] for item in items[:14]], abs=0.003)


def test_the_moderators_year_mark_is_not_read(scorer):
    assert scorer.chances([Item(" The  art of the interpreter (1978)")]) == scorer.chances(
        [Item("The art of the interpreter")]
    )


def test_curly_quotes_read_as_straight_ones(scorer):
    assert scorer.chances([Item("It isn’t “done”")]) == scorer.chances([Item('It isn\'t "done"')])


def test_accounts_of_other_networks_change_nothing(scorer):
    shared = Item(STORY.headline, STORY.domain, ("@one.bsky.social", "@two@mastodon.example"), STORY.path)
    assert scorer.chances([shared]) == scorer.chances([STORY])


def test_evidence_is_what_the_model_loses_without_it(scorer):
    item = Item("Benchmarking SQLite, Redis clients", "github.com")
    evidence = scorer.explain(item)
    whole, without = scorer.chances([item, Item("Benchmarking Redis clients", "github.com")])
    assert {part.text: part.kind for part in evidence} == {
        "Benchmarking": "word", "SQLite": "word", "Redis": "word", "clients": "word", "github.com": "domain",
    }  # fmt: skip
    assert next(part.effect for part in evidence if part.text == "SQLite") == pytest.approx(whole - without, abs=0.003)
    assert [abs(part.effect) for part in evidence] == sorted((abs(part.effect) for part in evidence), reverse=True)
    assert {part.text for part in scorer.explain(item, {"benchmarking", "clients"}) if part.kind == "word"} == {
        "SQLite",
        "Redis",
    }


@settings(max_examples=25)
@given(strategies.text(), strategies.text(max_size=12), strategies.lists(strategies.text(max_size=5), max_size=3))
def test_any_text_gets_a_chance(scorer, headline, domain, sharers):
    (chance,) = scorer.chances([Item(headline, domain, tuple(sharers), domain)])
    assert 0 < chance < 1


@pytest.mark.parametrize("headline", ["", "(2019)", "[PAD] [SEP]", "half \ud83d", "word " * 100_000])
def test_odd_headlines_are_scored_and_explained(scorer, headline):
    assert 0 < scorer.chances([Item(headline)])[0] < 1
    assert all(math.isfinite(part.effect) for part in scorer.explain(Item(headline)))


def test_files_for_another_task_or_encoder_are_refused(tmp_path):
    tensors, saved = load_model(SHIPPED)
    save_model(tmp_path / "task", tensors, {})
    save_model(tmp_path / "encoder", tensors, saved | {"network": saved["network"] | {"encoder": "another"}})
    with pytest.raises(UserError, match="not a front-page model"):
        load_scorer(tmp_path / "task")
    with pytest.raises(UserError, match="another encoder"):
        load_scorer(tmp_path / "encoder")


@pytest.mark.usefixtures("corpus")
def test_a_calibration_of_the_shipped_network_holds_in_a_year_that_it_was_not_fitted_on(scorer):
    """The shipped lines were fitted on all these rows, so they cannot themselves be judged on any of them."""
    rows = [row for row in examples("hn", "unfiltered") if year_of(row) >= HELD_OUT_FROM]
    labels = np.array([row.label for row in rows])
    for chances in chances_by_other_years(scorer.network, rows):
        assert calibration_error(labels, chances) < 0.03
