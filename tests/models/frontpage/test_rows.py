"""Splits, records, offsets and figures: where a leak or a slip would flatter every model."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from models.errors import UserError
from models.frontpage.calibration import Calibration, sigmoid
from models.frontpage.items import Example, Item
from models.frontpage.metrics import auc, best_threshold, measure, resampled_aucs
from models.frontpage.networks.records import Keys, Records, parent_of
from models.frontpage.outcomes import Outcomes
from models.frontpage.train.splits import split_examples
from tests.support.frontpage import START, archive


def learned(examples):
    records = Records()
    return records, records.learn(Keys.of([example.item for example in examples]), Outcomes.of(examples))


def test_a_split_is_by_time_whatever_the_files_order():
    split = split_examples(sorted(archive(), key=lambda example: example.label))
    times = [row.posted_at for row in (*split.train, *split.valid, *split.test)]
    assert split.by_time
    assert times == [row.posted_at for row in archive()]


def test_undated_rows_split_at_random_with_copies_on_one_side():
    rows = [Example(Item(f"story {n}"), n < 12) for n in range(100) for _ in range(3)]
    split = split_examples(rows)
    parts = [{row.item.headline for row in part} for part in (split.train, split.valid, split.test)]
    assert not split.by_time
    assert sum(map(len, parts)) == 100
    assert [sum(row.label for row in part) for part in (split.valid, split.test)] == [6, 6]


def test_rows_without_a_date_among_dated_ones_only_train():
    undated = [Example(Item(f"undated {n}"), True) for n in range(20)]
    split = split_examples(archive() + undated)
    assert sum(row.item.headline.startswith("undated") for row in split.train) == 20


def test_archives_that_cannot_be_measured_are_refused():
    with pytest.raises(UserError, match="300 positive and 0 negative"):
        split_examples([replace(row, label=True) for row in archive()])
    with pytest.raises(UserError, match=r"latest \d+ rows all have one label"):
        split_examples(archive()[:250] + [replace(row, label=False) for row in archive()[250:]])


def test_a_record_holds_nothing_of_the_row_itself_or_of_later_ones():
    rows = [Example(Item("a", f"site{n // 2}.example", (f"user{n // 2}",)), n % 4 == 0) for n in range(40)]
    _, (links, sharers) = learned(rows)
    assert not links[::2].any()
    assert not sharers[::2].any()
    surplus = links[1::2, 0, 2]
    assert list(surplus > 0) == [row.label for row in rows[::2]]


def test_records_survive_saving_and_ignore_strangers():
    records = Records.restore(learned(archive())[0].tensors())
    items = [Item("a", "good.example", ("ace",)), Item("a", "dull.example", ("bo",)), Item("a", "new.test", ("cy",))]
    links, sharers = records.figures(Keys.of(items))
    assert links[0, 0, 2] > 0 > links[1, 0, 2]
    assert sharers[0, 0, 2] > 0 > sharers[1, 0, 2]
    assert not links[2].any()
    assert not sharers[2].any()


@pytest.mark.parametrize(("domain", "parent"), [("me.github.io", "github.io"), ("news.bbc.co.uk", "bbc.co.uk")])
def test_a_subdomain_shares_its_parents_record(domain, parent):
    assert parent_of(domain) == parent


def test_each_sample_has_its_own_usual_rate():
    rows = [
        Example(Item("a"), n % every == 0, START + timedelta(hours=n), sample=f"one in {every}")
        for n in range(100)
        for every in (2, 10)
    ]
    outcomes = Outcomes.of(rows)
    assert outcomes.usual(outcomes.labels)[:2] == pytest.approx([0.5, 0.1])


def test_calibration_recovers_true_chances_and_never_reverses_a_ranking():
    random = np.random.default_rng(0)
    logits = random.normal(size=20_000)
    labels = (random.random(20_000) < sigmoid(0.5 * logits - 2)).astype(float)
    calibration = Calibration.fit(np.array([logits, -logits] * 2), labels)
    assert calibration.lines[0] == pytest.approx((0.5, -2), abs=0.05)
    assert calibration.lines[1][0] > 0


def test_figures_of_a_worked_example():
    labels = np.array([0, 0, 0, 0, 0, 0, 1, 0, 1, 1], float)
    chances = np.arange(10) / 10
    figures = measure(labels, chances, threshold=best_threshold(labels, chances))
    assert figures.auc == pytest.approx(20 / 21)
    assert figures.lift == pytest.approx(1 / 0.3)
    assert figures.confusion == (7, 0, 1, 2)
    assert figures.f_beta == pytest.approx(0.867, abs=0.001)
    assert figures.calibration_error == pytest.approx(0.15)
    assert best_threshold(labels, chances, beta=2) == 0.6


def test_the_bootstrap_is_centred_on_the_auc_even_with_ties():
    random = np.random.default_rng(0)
    labels = (random.random(500) < 0.3).astype(float)
    scores = (labels + random.normal(size=500)).round()
    draws = resampled_aucs(labels, scores)
    assert draws.mean() == pytest.approx(auc(labels, scores), abs=0.003)
    assert 0.015 < draws.std() < 0.03
