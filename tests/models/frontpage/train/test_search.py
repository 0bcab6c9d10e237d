from dataclasses import replace

import numpy as np
import pytest
import torch

from models.errors import UserError
from models.frontpage.items import Item
from models.frontpage.networks.base import VIEWS
from models.frontpage.outcomes import Outcomes
from models.frontpage.scorer import load_scorer
from models.frontpage.train import headline_vectors
from models.frontpage.train.builder import NetworkBuilder, Resources
from models.frontpage.train.comparison import compare_with_serving
from models.frontpage.train.fitting import fit_network, labelled_set
from models.frontpage.train.recipe import candidates, parse_grid, recipe_for
from models.frontpage.train.search import latest, refit_on_all, seconds_for_each, train_scorer
from models.frontpage.train.splits import split_examples
from models.frontpage.train.word_vectors import learn_stem_vectors, read_word_vectors
from models.nn.encoder import Encoder, base_encoder
from models.training.loop import Plan
from tests.support.frontpage import archive
from tests.support.optional import needs_gensim

SPLIT = split_examples(archive())
QUIET = Plan(quiet=True)
QUICK = {"hidden": 16, "learning_rate": 0.03, "dropout": 0.0, "epochs": 4}


@pytest.fixture(scope="module")
def builder():
    return NetworkBuilder(SPLIT.train, Resources(plan=QUIET))


@pytest.fixture(scope="module", params=[pytest.param("average", marks=needs_gensim), "lstm", "hybrid", "encoder"])
def result(request, builder):
    return train_scorer(builder, SPLIT, [recipe_for(request.param, **QUICK)], "Testers")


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


def test_the_bots_own_vectors_spare_an_encoder_pass(builder, monkeypatch):
    scorer = train_scorer(builder, SPLIT, [recipe_for("encoder", **QUICK | {"epochs": 1})], "Testers").scorer
    expected, vectors = scorer.chances([Item("garden rust")]), base_encoder().embed(["garden rust"]).numpy()
    monkeypatch.delattr(type(base_encoder()), "embed")
    assert scorer.chances([Item("garden rust")], vectors) == pytest.approx(expected)


def test_a_search_keeps_the_best(builder):
    recipes = candidates("hybrid", parse_grid(["learning-rate=1e-7,0.03"]), epochs=4, hidden=16)
    result = train_scorer(builder, SPLIT, recipes, "Testers")
    assert result.best.recipe.learning_rate == 0.03
    assert len(result.tried) == 2


def test_training_stops_once_validation_worsens(builder):
    contrary = [replace(row, label=not row.label) for row in SPLIT.valid]
    _, history = builder.fit(recipe_for("hybrid", **QUICK | {"epochs": 30}), SPLIT.train, contrary)
    assert len(history.validation) == history.best_epoch + 4 < 30


def test_a_refitted_model_knows_the_latest_rows(builder):
    newcomers = [replace(row, item=replace(row.item, domain="new.test")) for row in SPLIT.test]
    split = replace(SPLIT, test=newcomers)
    result = train_scorer(builder, split, [recipe_for("encoder", **QUICK)], "Testers")
    scorer = refit_on_all(builder, split, result)
    assert len(scorer.network.records.keys) > len(result.scorer.network.records.keys)
    recent = [row.item for row in (*split.valid, *split.test)]
    assert np.mean(scorer.chances(recent)) == pytest.approx(scorer.usual_rate, abs=0.01)


def test_down_sampling_drops_only_negatives(builder):
    recipe = recipe_for("hybrid", epochs=1, keep_negatives=0.25)
    network = builder.build(recipe)
    data = builder.training_set(network, SPLIT.train, recipe)
    seen = []
    network.register_forward_pre_hook(lambda _, given: seen.extend(given[0]["label"].ravel().tolist()))
    marked = replace(data, inputs=data.inputs.replace(label=data.labels[:, None]))
    fit_network(network, marked, None, recipe, QUIET)
    assert seen.count(1) == data.labels.sum()
    assert 0.15 < seen.count(0) / (1 - data.labels).sum() < 0.35


def test_points_add_targets_and_old_rows_weigh_less():
    rows = [replace(row, points=n if n % 2 else None) for n, row in enumerate(archive())]
    outcomes = Outcomes.of(rows)
    data = labelled_set(None, outcomes, targets=7, half_life=outcomes.ages[0])
    assert data.wanted[0, -1, 1:].all()
    assert not data.wanted[0, 1, 1:].any()
    assert not data.weights[::2, 1:].any()
    assert data.weights[0, 0] == pytest.approx(data.weights[-1, 0] / 2)


@pytest.mark.parametrize(
    ("mode", "changes"),
    [
        ("trained", [True, True]),
        pytest.param("frozen", [False, False], marks=needs_gensim),
        ("trained-then-frozen", [True, False]),
    ],
)
def test_embedding_modes(builder, mode, changes):
    recipe = recipe_for("lstm", hidden=4, epochs=2, embeddings=mode)
    network, states = builder.build(recipe), []
    network.register_forward_pre_hook(lambda *_: states.append(network.lstm.embeddings.weight.detach().clone()))
    fit_network(network, builder.training_set(network, SPLIT.train, recipe), None, recipe, QUIET)
    assert [not torch.equal(*pair) for pair in (states[:2], states[-2:])] == changes


def test_a_student_learns_from_its_teachers_and_serves_without_it(tmp_path, monkeypatch):
    monkeypatch.setattr(teacher := Encoder.from_pretrained(), "shape", teacher.shape.cut(1))
    resources = Resources(unlabelled=["rust in a much longer headline"], teachers=[teacher, None], plan=QUIET)
    builder = NetworkBuilder(SPLIT.train, resources)
    result = train_scorer(builder, SPLIT, [recipe_for("encoder", teachers=2, layers=1, epochs=2)], "Testers")
    result.scorer.save(tmp_path / "model")
    liked, other = load_scorer(tmp_path / "model").chances([Item("garden rust library"), Item("garden cheese library")])
    assert liked > other
    assert result.whole.auc > 0.8


@needs_gensim
def test_stems_and_phrases():
    headlines = [f"The Federal Reserve word{n}" for n in range(40)] + [
        f"raising rates{n} x{n} y{n}" for n in range(900)
    ]
    stemmer = learn_stem_vectors(headlines).stemmer
    assert stemmer.terms("The Federal Reserve is raising") == ["feder_reserv", "rais"]


@pytest.mark.parametrize("header", ["", "3 4\n"])
@needs_gensim
def test_a_users_vectors_start_the_embeddings(tmp_path, header):
    (tmp_path / "words.txt").write_text(f"{header}Rust 9 0 0 0\ncheese -9 0 0 0\nunused 0 1 0 0\n")
    builder = NetworkBuilder(SPLIT.train, Resources(vectors=read_word_vectors(tmp_path / "words.txt")))
    lstm = builder.build(recipe_for("hybrid", hidden=4)).lstm
    rust, cheese = lstm.embeddings.weight[lstm.vocabulary.number(["rust", "cheese"]).tolist()]
    assert rust.tolist() == pytest.approx([0.3, 0, 0, 0]) == (-cheese).tolist()
    firsts = builder.stem_vectors.vectors[:, 0]
    assert [builder.stem_vectors.terms[place] for place in (firsts.argmax(), firsts.argmin())] == ["rust", "chees"]


@pytest.mark.parametrize("content", [b"", b"just some words\n", b"\x80\x04\x95pickle", b"2 3\nrust 1 2\n"])
@needs_gensim
def test_a_file_without_vectors_is_refused(tmp_path, content):
    (tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(UserError, match=r"words\.txt"):
        read_word_vectors(tmp_path / "words.txt")


def test_a_checkpoint_is_not_resumed_on_rows_with_other_links(tmp_path):
    def area(rows):
        builder = NetworkBuilder(rows, Resources(plan=Plan(checkpoints=tmp_path, quiet=True)))
        return builder.fit(recipe_for("encoder", **QUICK), rows, SPLIT.valid)[1].best["AUC"]

    assert area([replace(row, item=Item(row.item.headline)) for row in SPLIT.train]) < 0.95 < area(SPLIT.train)


@pytest.mark.parametrize("architecture", ["lstm", "hybrid", "encoder"])
def test_links_and_sharers_change_nothing_if_the_archive_had_none(architecture):
    rows = [replace(row, item=Item(row.item.headline)) for row in SPLIT.train]
    network, _ = NetworkBuilder(rows, Resources(plan=QUIET)).fit(recipe_for(architecture, **QUICK), rows)
    bare, full = network.logits(network.read([Item("rust garden"), Item("rust garden", "a.example", ("ann",), "/")]))[0]
    assert full == pytest.approx(bare, abs=1e-5)


def test_a_comparison_leaves_out_what_the_serving_model_may_have_learned(builder):
    rows = archive(200, seed=1)
    new = train_scorer(builder, SPLIT, [recipe_for("hybrid", **QUICK)], "Testers").scorer

    def compared(**serving):
        comparison = compare_with_serving(builder, new, replace(new, **serving), rows)
        return comparison.rows, comparison.favours_serving, comparison.is_worse

    assert compared(seen_until=latest(rows[:80])) == (120, False, False)
    assert compared(seen_until=latest(rows)) == (200, True, False)
    assert compared(seen_until=latest(rows), audience="Others") == (200, False, False)


def test_out_of_time_the_encoder_has_read_the_latest_rows(monkeypatch):
    monkeypatch.setattr(headline_vectors, "HEADLINES_AT_ONCE", 4)
    rows = [replace(row, item=Item(f"story {number}")) for number, row in enumerate(archive(10))]
    assert headline_vectors.HeadlineVectors().latest_within(rows, -1) == rows[6:]
    assert headline_vectors.HeadlineVectors().latest_within(rows, 600) == rows


def test_the_time_is_divided_among_candidates_teachers_and_the_refit():
    recipes = candidates("encoder", {"teachers": [1, 2]})
    assert (seconds_for_each(recipes, 40, refitted=False), seconds_for_each(recipes, 40, refitted=True)) == (8, 5)


def test_one_mistyped_year_does_not_age_the_other_rows():
    *rows, last = archive()
    assert Outcomes.of([*rows, replace(last, posted_at=last.posted_at.replace(year=2300))]).ages.max() < 1
