import random
from dataclasses import replace

import pytest

from models.frontpage.items import HACKER_NEWS, Item
from models.frontpage.scorer import load_scorer
from models.frontpage.train import retraining
from models.frontpage.train.builder import NetworkBuilder, Resources
from models.frontpage.train.recipe import recipe_for
from models.frontpage.train.retraining import TASK, challenge, split_for_trial
from models.frontpage.train.search import train_scorer
from models.frontpage.train.splits import split_examples
from models.versions import BY_RETRAINING, Versions
from tests.support.frontpage import START, archive

RECIPE = recipe_for("hybrid", hidden=16, learning_rate=0.03, dropout=0.0, epochs=3, embeddings="trained")
LATER = START.replace(year=START.year + 1)
NEW_TASTE = archive(700, liked="cheese", start=LATER)


@pytest.fixture(scope="module")
def champion():
    split = split_examples(archive())
    return train_scorer(NetworkBuilder(split.train, Resources()), split, [RECIPE], HACKER_NEWS).scorer


@pytest.fixture
def versions(tmp_path, champion):
    versions = Versions(tmp_path / "home")
    versions.promote(TASK, versions.add(TASK, champion.save, {}).number)
    return versions


def challenged(versions, rows, recipe=RECIPE):
    return challenge(versions, rows, versions.get(TASK, 1).path, recipe)


def test_a_better_challenger_serves_and_its_trial_is_not_used_again(versions):
    outcome = challenged(versions, NEW_TASTE)
    assert outcome.promoted
    assert versions.current(TASK).origin == BY_RETRAINING
    assert versions.current(TASK).figures["auc"] > outcome.figures["champion_auc"]
    cheese, rust = load_scorer(versions.serving(TASK)).chances([Item("garden cheese"), Item("garden rust")])
    assert cheese > rust
    assert "0 new to the champion" in challenged(versions, NEW_TASTE).reason


def test_shuffled_labels_are_refused(versions):
    labels = random.Random(0).sample([row.label for row in NEW_TASTE], len(NEW_TASTE))
    outcome = challenged(versions, [replace(row, label=label) for row, label in zip(NEW_TASTE, labels, strict=True)])
    assert "refused" in outcome.reason
    assert versions.all(TASK)[-1] == versions.current(TASK) == versions.get(TASK, 1)


def test_a_challenger_that_is_no_better_is_refused(versions):
    assert "refused" in challenged(versions, archive(700, start=LATER), replace(RECIPE, learning_rate=1e-7)).reason


def test_a_diverged_run_changes_nothing(versions):
    outcome = challenged(versions, NEW_TASTE, replace(RECIPE, learning_rate=1e30))
    assert "diverged" in outcome.reason
    assert versions.all(TASK)[-1] == versions.current(TASK) == versions.get(TASK, 1)


def test_an_operators_own_model_is_never_displaced(versions, champion, monkeypatch):
    own = versions.add(TASK, replace(champion, audience="Our desk").save, {})
    train = retraining.train_challenger

    def promoted_meanwhile(*arguments):
        versions.promote(TASK, own.number)
        return train(*arguments)

    monkeypatch.setattr(retraining, "train_challenger", promoted_meanwhile)
    assert "meanwhile" in challenged(versions, NEW_TASTE).reason
    assert "Our desk" in challenged(versions, NEW_TASTE).reason
    assert versions.current(TASK) == own


def test_the_trial_is_later_than_all_that_either_model_saw():
    started, serving = (NEW_TASTE[row].posted_at.timestamp() for row in (9, 579))
    split = split_for_trial(NEW_TASTE[::-1], started, serving)
    assert [*split.train, *split.valid] == NEW_TASTE[10:580]
    assert split.test == NEW_TASTE[580:]


def test_a_challenger_can_go_on_from_the_shipped_model(tmp_path, monkeypatch):
    monkeypatch.setattr(retraining, "LEAST_OF_EACH", 5)
    versions = Versions(tmp_path / "fresh")
    assert "Too few stories" in challenge(versions, NEW_TASTE[:20]).reason
    outcome = challenge(versions, NEW_TASTE[:300], recipe=replace(retraining.CONTINUATION, learning_rate=1e-3))
    assert outcome.promoted
    assert load_scorer(versions.serving(TASK)).network.reader
