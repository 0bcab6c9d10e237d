from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from core.domain.story import Interest, Share
from core.ranking.scores import fit_taste, own_scores, rank
from tests.support.tellings import reading
from tests.support.topics import NOW, Topics, topic_of, voted


@pytest.fixture
def topics():
    return Topics()


def order(stories, votes=(), interests=(), background=(), **options):
    return [each.story for each in rank(fit_taste(votes, interests, background, NOW, **options), stories, NOW)]


@pytest.mark.parametrize("unvoted", [0, 1, 30])
def test_one_like_lifts_its_topic_and_one_dislike_sinks_it(topics, unvoted):
    stories, background = topics.stories(range(5)), topics.stories(range(5), unvoted)

    assert topic_of(order(stories, voted([topics.story(3)]), background=background)[0]) == 3
    assert topic_of(order(stories, voted([topics.story(1)], -1), background=background)[-1]) == 1


def test_real_headlines_follow_a_typed_interest_and_then_a_like(topics):
    texts = [
        "Striker scores twice as the champions win the cup final",
        "Central bank raises its rate to fight rising prices",
        "A faster garbage collector for the Java virtual machine",
        "monetary policy",
        "How the compiler inlines generic functions",
    ]
    vectors = [reading(text)[0] for text in texts]
    football, rates, java, _, compiler = (
        topics.story(0, headline=text, vector=vector) for text, vector in zip(texts, vectors, strict=True)
    )

    assert order([football, java, rates], interests=[Interest(texts[3], vectors[3])])[0] is rates
    assert order([football, rates, java], voted([compiler]))[0] is java


@pytest.mark.parametrize(
    "better",
    [
        {"chance": 0.3},
        {"significance": 0.5},
        {"dated_at": NOW},
        {"shares": (Share("Wire", 1), Share("Daily", 2))},
        {"shares": (Share("Bluesky", 1, "@central", 3.0),)},
    ],
)
def test_without_votes_the_shared_score_orders(topics, better):
    plain = topics.story(0, dated_at=NOW - timedelta(hours=20), shares=(Share("Wire", 1),))
    lifted = replace(plain, **better)

    assert order([plain, lifted], usual_chance=0.12) == [lifted, plain]


def test_one_noisy_account_cannot_lift_a_story(topics):
    once = topics.story(0, shares=(Share("Bluesky", 1, "@noisy"),))
    often = replace(once, shares=once.shares * 30)

    first, second = rank(fit_taste([], [], [], NOW), [once, often], NOW)

    assert first.score == second.score


def test_the_front_page_chance_gives_way_to_votes(topics):
    plain = topics.story(0)
    popular = replace(plain, chance=0.5)

    def lead(votes):
        first, second = rank(fit_taste(votes, [], [], NOW, usual_chance=0.12), [plain, popular], NOW)
        return first.score - second.score

    assert 0 < lead(voted(topics.stories([1], 100))) < lead([]) / 10


@pytest.mark.parametrize(
    "trait",
    [
        {"summary": "An interview about beekeeping"},
        {"domain": "blog.example"},
        {"authors": ("Ada King", "Bo Lind")},
        {"url": "https://news.example/gardening/7"},
        {"shares": (Share("Wire", 1),)},
        {"shares": (Share("", 1, "@reader"),)},
    ],
)
def test_taste_covers_what_the_headline_does_not_say(topics, trait):
    plain = topics.story(9)
    marked = replace(plain, **trait)

    assert order([plain, marked], voted(topics.stories(range(3), **trait))) == [marked, plain]
    assert order([marked, plain], voted(topics.stories(range(3), **trait), -1)) == [plain, marked]


@pytest.mark.parametrize(
    ("liked", "alike", "other"),
    [
        ("日銀が政策金利を引き上げ", "米国の政策金利は据え置き", "サッカー代表が決勝に進出"),
        ("Центробанк повысил ставку", "Решение нацбанка о ставках", "Сборная вышла в финал"),
    ],
)
def test_another_language_is_ranked_on_characters_and_not_on_its_vector(topics, liked, alike, other):
    stories = [topics.story(0, headline=other, english=False), topics.story(1, headline=alike, english=False)]

    assert order(stories, voted([topics.story(0, headline=liked, english=False)]))[0].headline == alike


def test_silence_is_far_weaker_than_a_dislike(topics):
    likes, ignored, story = voted(topics.stories([0], 3)), topics.stories([0], 3), topics.story(0)

    def score(votes, shown=()):
        return own_scores(fit_taste(votes, [], [], NOW, shown=shown), [story])[0]

    assert 0 < score(likes) - score(likes, ignored) < (score(likes) - score(likes + voted(ignored, -1))) / 3


def test_old_votes_fade(topics):
    votes = voted(topics.stories([0], 4), days_ago=200) + voted(topics.stories([1], 2))

    assert topic_of(order(topics.stories([0, 1]), votes)[0]) == 1


def test_a_week_of_dislikes_ends_a_long_interest_and_spares_the_other(topics):
    votes = [vote for day in range(8, 38) for vote in voted(topics.stories([0, 1]), days_ago=day)]
    for day in range(7):
        votes += voted(topics.stories([0], 2), -1, days_ago=day) + voted(topics.stories([1], 2), days_ago=day)

    dropped, kept = own_scores(fit_taste(votes, [], [], NOW), topics.stories([0, 1]))

    assert dropped < 0.1
    assert kept > 0.6


def test_many_votes_count_in_any_order(topics):
    votes = voted(topics.stories(range(5), 150), -1) + voted(topics.stories(range(5, 10), 150))
    stories = topics.stories(range(10))

    forwards, backwards = (own_scores(fit_taste(each, [], [], NOW), stories) for each in (votes, votes[::-1]))

    assert forwards[:5].max() < 0 < 0.6 < forwards[5:].min()
    assert forwards == pytest.approx(backwards, abs=0.01)


def test_a_story_scores_the_same_alone_and_among_others(topics):
    stories = topics.stories(range(10), 20)
    taste = fit_taste(voted(topics.stories([0, 1])), [], stories, NOW)

    assert own_scores(taste, stories[150:151])[0] == pytest.approx(own_scores(taste, stories)[150], abs=1e-3)


def test_odd_desks_get_finite_scores(topics):
    story = topics.story(0)
    blank = topics.story(0, headline="", url="://?", vector=np.zeros(384, np.float32))
    foreign = topics.story(1, english=False)
    twins = [replace(story, link_key=str(number)) for number in range(50)]
    for votes in (voted([story]) + voted([story], -1), voted([blank]), voted([foreign]), voted(twins)):
        for background in ([], [foreign], twins):
            ranked = rank(fit_taste(votes, [], background, NOW), [story, blank, foreign], NOW)
            assert np.isfinite([each.score for each in ranked]).all()
    assert order([], voted([story])) == []


@pytest.mark.parametrize("typed", ["Zoë Q. Marsh", "zoe marsh"])
def test_a_typed_author_moves_their_papers_however_many_wrote_them(topics, typed):
    plain = topics.story(0, authors=("Zoe Marshall", "Marsh"))
    theirs = replace(plain, authors=(*(f"Author {n}" for n in range(20)), "Zoë Marsh"))
    liked = Interest(typed, topics.story(5).vector)

    assert order([plain, theirs], interests=[liked]) == [theirs, plain]
    assert order([theirs, plain], interests=[replace(liked, disliked=True)]) == [plain, theirs]


def test_a_disliked_topic_sinks_even_its_big_news(topics):
    big, minor = topics.story(0, significance=0.6), topics.story(1)
    less = Interest("a tiresome subject", topics.story(0).vector, disliked=True)

    assert order([minor, big], background=topics.stories(range(20), 5)) == [big, minor]
    assert order([big, minor], interests=[less], background=topics.stories(range(20), 5)) == [minor, big]


def test_hundreds_of_likes_do_not_make_every_topic_seem_liked(topics):
    votes = voted(topics.stories(range(3), 200) + topics.stories(range(3, 10), 15))
    taste = fit_taste(votes, [], topics.stories(range(10), 50), NOW)

    loved, stray = own_scores(taste, topics.stories([0, 5]))

    assert stray < 0.3 * loved
