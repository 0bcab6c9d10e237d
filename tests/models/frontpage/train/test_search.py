from dataclasses import replace

import numpy as np
import pytest
import torch

from models.errors import UserError
from models.frontpage.items import Item
from models.frontpage.networks.base import VIEWS
from models.frontpage.outcomes import Outcomes
from models.frontpage.scorer import load_scorer
from models.frontpage.train.builder import Materials, NetworkBuilder
from models.frontpage.train.fitting import fit_network, labelled_lesson
from models.frontpage.train.recipe import candidates, parse_grid, recipe_for
from models.frontpage.train.search import refit, train_scorer
from models.frontpage.train.splits import split_examples
from models.frontpage.train.word_vectors import learn_lexicon, read_word_vectors
from models.nn.encoder import Encoder, base_encoder
from tests.support.frontpage import archive

SPLIT = split_examples(archive())
QUICK = {"hidden": 16, "learning_rate": 0.03, "dropout": 0.0, "epochs": 4}


@pytest.fixture(scope="module")
def workshop():
    return NetworkBuilder(SPLIT.train, Materials(quiet=True))


@pytest.fixture(scope="module", params=["average", "lstm", "hybrid", "encoder"])
def result(request, workshop):
    return train_scorer(workshop, SPLIT, [recipe_for(request.param, **QUICK)], "Testers")


def test_each_architecture_learns_words_and_origins(result):
    assert result.whole.auc > 0.95
    assert 0.65 < result.alone.auc < result.whole.auc
    strongest = result.scorer.explain(Item("garden rust library", "dull.example"))
    assert next(part.text for part in strongest if part.effect > 0) == "rust"


def test_a_saved_scorer_gives_the_same_chances(result, tmp_path):
    result.scorer.save(tmp_path / "model")
    loaded = load_scorer(tmp_path / "model")
    items = [*(row.item for row in SPLIT.test[:9]), Item(""), Item("unheard of", "new.test", ("cy", "di", "ace"))]
    assert loaded.chances(items) == pytest.approx(result.scorer.chances(items), abs=0.02)
    assert (loaded.audience, loaded.threshold) == ("Testers", result.scorer.threshold)
    assert loaded.chances([]) == []


def test_a_hidden_link_or_sharer_is_the_same_as_none(result):
    network, item = result.scorer.network, Item("garden cheese library", "good.example", ("ace",), "/a")
    lesser = [Item(item.headline), replace(item, sharers=()), Item(item.headline, sharers=item.sharers), item]
    hidden = network.logits(network.read([item]), VIEWS)[:, 0]
    assert hidden == pytest.approx(network.logits(network.read(lesser))[0], abs=0.05)


def test_the_bots_own_vectors_spare_an_encoder_pass(workshop, monkeypatch):
    scorer = train_scorer(workshop, SPLIT, [recipe_for("encoder", **QUICK | {"epochs": 1})], "Testers").scorer
    expected, vectors = scorer.chances([Item("garden rust")]), base_encoder().embed(["garden rust"]).numpy()
    monkeypatch.delattr(type(base_encoder()), "embed")
    assert scorer.chances([Item("garden rust")], vectors) == pytest.approx(expected)


def test_a_search_keeps_the_best(workshop):
    recipes = candidates("average", parse_grid(["learning-rate=1e-7,0.03"]), epochs=30, hidden=16)
    result = train_scorer(workshop, SPLIT, recipes, "Testers")
    assert result.best.recipe.learning_rate == 0.03
    assert len(result.trials) == 2


def test_training_stops_once_validation_worsens(workshop):
    contrary = [replace(row, label=not row.label) for row in SPLIT.valid]
    _, history = workshop.fit(recipe_for("average", **QUICK | {"epochs": 30}), SPLIT.train, contrary)
    assert len(history.validation) == history.best_epoch + 4 < 30


def test_a_refitted_model_knows_the_latest_rows(workshop):
    newcomers = [replace(row, item=replace(row.item, domain="new.test")) for row in SPLIT.test]
    split = replace(SPLIT, test=newcomers)
    result = train_scorer(workshop, split, [recipe_for("encoder", **QUICK)], "Testers")
    scorer = refit(workshop, split, result)
    assert len(scorer.network.records.keys) > len(result.scorer.network.records.keys)
    recent = [row.item for row in (*split.valid, *split.test)]
    assert np.mean(scorer.chances(recent)) == pytest.approx(scorer.usual_rate, abs=0.01)


def test_down_sampling_drops_only_negatives(workshop):
    recipe = recipe_for("average", epochs=1, keep_negatives=0.25)
    network = workshop.build(recipe)
    lesson = workshop.lesson(network, SPLIT.train, recipe)
    seen = []
    network.register_forward_pre_hook(lambda _, given: seen.extend(given[0]["label"].ravel().tolist()))
    marked = replace(lesson, inputs=lesson.inputs.replace(label=lesson.labels[:, None]))
    fit_network(network, marked, None, recipe, quiet=True)
    assert seen.count(1) == lesson.labels.sum()
    assert 0.15 < seen.count(0) / (1 - lesson.labels).sum() < 0.35


def test_points_add_targets_and_old_rows_weigh_less():
    rows = [replace(row, points=n if n % 2 else None) for n, row in enumerate(archive())]
    outcomes = Outcomes.of(rows)
    lesson = labelled_lesson(None, outcomes, targets=7, half_life=outcomes.ages[0])
    assert lesson.wanted[0, -1, 1:].all()
    assert not lesson.wanted[0, 1, 1:].any()
    assert not lesson.weights[::2, 1:].any()
    assert lesson.weights[0, 0] == pytest.approx(lesson.weights[-1, 0] / 2)


@pytest.mark.parametrize(
    ("mode", "changes"), [("trained", [True, True]), ("frozen", [False, False]), ("trained-then-frozen", [True, False])]
)
def test_embedding_modes(workshop, mode, changes):
    recipe = recipe_for("lstm", hidden=4, epochs=2, embeddings=mode)
    network, states = workshop.build(recipe), []
    network.register_forward_pre_hook(lambda *_: states.append(network.lstm.embeddings.weight.detach().clone()))
    fit_network(network, workshop.lesson(network, SPLIT.train, recipe), None, recipe, quiet=True)
    assert [not torch.equal(*pair) for pair in (states[:2], states[-2:])] == changes


def test_a_student_learns_from_its_teachers_and_serves_without_it(tmp_path, monkeypatch):
    monkeypatch.setattr(teacher := Encoder.from_pretrained(), "shape", teacher.shape.cut(1))
    materials = Materials(unlabelled=["rust in a much longer headline"], teachers=[teacher, None], quiet=True)
    workshop = NetworkBuilder(SPLIT.train, materials)
    result = train_scorer(workshop, SPLIT, [recipe_for("encoder", teachers=2, layers=1, epochs=2)], "Testers")
    result.scorer.save(tmp_path / "model")
    liked, other = load_scorer(tmp_path / "model").chances([Item("garden rust library"), Item("garden cheese library")])
    assert liked > other
    assert result.whole.auc > 0.8


def test_stems_and_phrases():
    headlines = [f"The Federal Reserve word{n}" for n in range(40)] + [
        f"raising rates{n} x{n} y{n}" for n in range(900)
    ]
    stemmer = learn_lexicon(headlines).stemmer
    assert stemmer.terms("The Federal Reserve is raising") == ["feder_reserv", "rais"]


@pytest.mark.parametrize("header", ["", "3 4\n"])
def test_a_users_vectors_start_the_embeddings(tmp_path, header):
    (tmp_path / "words.txt").write_text(f"{header}Rust 9 0 0 0\ncheese -9 0 0 0\nunused 0 1 0 0\n")
    workshop = NetworkBuilder(SPLIT.train, Materials(vectors=read_word_vectors(tmp_path / "words.txt")))
    lstm = workshop.build(recipe_for("hybrid", hidden=4)).lstm
    rust, cheese = lstm.embeddings.weight[lstm.vocabulary.number(["rust", "cheese"]).tolist()]
    assert rust.tolist() == pytest.approx([0.3, 0, 0, 0]) == (-cheese).tolist()
    firsts = workshop.lexicon.vectors[:, 0]
    assert [workshop.lexicon.terms[place] for place in (firsts.argmax(), firsts.argmin())] == ["rust", "chees"]


@pytest.mark.parametrize("content", [b"", b"just some words\n", b"\x80\x04\x95pickle", b"2 3\nrust 1 2\n"])
def test_a_file_without_vectors_is_refused(tmp_path, content):
    (tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(UserError, match=r"words\.txt"):
        read_word_vectors(tmp_path / "words.txt")


def test_a_checkpoint_is_not_resumed_on_rows_with_other_links(tmp_path):
    def area(rows):
        workshop = NetworkBuilder(rows, Materials(checkpoints=tmp_path, quiet=True))
        return workshop.fit(recipe_for("encoder", **QUICK), rows, SPLIT.valid)[1].best["AUC"]

    assert area([replace(row, item=Item(row.item.headline)) for row in SPLIT.train]) < 0.95 < area(SPLIT.train)


@pytest.mark.parametrize("architecture", ["lstm", "hybrid", "encoder"])
def test_links_and_sharers_change_nothing_if_the_archive_had_none(architecture):
    rows = [replace(row, item=Item(row.item.headline)) for row in SPLIT.train]
    network, _ = NetworkBuilder(rows, Materials(quiet=True)).fit(recipe_for(architecture, **QUICK), rows)
    bare, full = network.logits(network.read([Item("rust garden"), Item("rust garden", "a.example", ("ann",), "/")]))[0]
    assert full == pytest.approx(bare, abs=1e-5)


def test_one_mistyped_year_does_not_age_the_other_rows():
    *rows, last = archive()
    assert Outcomes.of([*rows, replace(last, posted_at=last.posted_at.replace(year=2300))]).ages.max() < 1
