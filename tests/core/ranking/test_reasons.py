from datetime import timedelta

import pytest

from core.domain.story import Interest, Share
from core.ranking.reasons import fit_of, reasons
from core.ranking.scores import fit_taste, rank
from core.ranking.tuning import Tuning
from tests.support.topics import NOW, Topics, voted

OLD = NOW - timedelta(days=1)
FOUR = tuple(Share(f"Feed {number}", number) for number in range(4))


def reason(story, votes=(), interests=()):
    taste = fit_taste(votes, interests, [], NOW, usual_chance=0.12)
    [line] = reasons(taste, rank(taste, [story], NOW))
    return line


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"shares": FOUR}, "shared by 4 sources"),
        ({"shares": (Share("HN", 1, "a"), Share("HN", 1, "b"), FOUR[2])}, "shared by 3 sources and accounts"),
        ({"shares": (Share("Bluesky", 1, "@hub", 3.0),)}, "shared by @hub, whom others often repost"),
        ({"chance": 0.31}, "31% front-page chance"),
        ({"dated_at": NOW}, "among the newest"),
        ({"chance": 0.02}, "nothing in particular lifted it"),
    ],
)
def test_without_votes_the_reason_is_the_largest_shared_part(fields, expected):
    assert reason(Topics().story(0, **{"dated_at": OLD} | fields)) == expected


def test_the_reason_names_the_nearest_vote_or_interest():
    topics = Topics()
    votes = voted([topics.story(0, headline="Rates"), topics.story(1, headline="Bees")])
    votes += voted([topics.story(2, headline="Golf")], -1)
    interests = [Interest("space", topics.story(3).vector)]

    lines = [reason(topics.story(topic, dated_at=OLD), votes, interests) for topic in (1, 2, 3)]

    assert lines == [
        "close to “Bees”, which you liked",
        "close to “Golf”, which you disliked",
        "close to your interest “space”",
    ]
    assert reason(topics.story(0, shares=FOUR), votes) == "close to “Rates”, which you liked; shared by 4 sources"


@pytest.mark.parametrize(
    ("trait", "expected"),
    [
        ({"domain": "blog.example"}, "from blog.example, which this desk has liked"),
        ({"authors": ("Ada King",)}, "by Ada King, whose stories this desk has liked"),
        ({"summary": "Beekeeping"}, "mentions “beekeeping”, which this desk has liked"),
        ({"shares": (Share("Wire", 1),)}, "shared by Wire, whose stories this desk has liked"),
    ],
)
def test_the_reason_names_the_trait_that_lifted_a_story_on_a_new_topic(trait, expected):
    topics = Topics()
    votes = voted(topics.stories(range(15), **trait)) + voted(topics.stories(range(15)), -1)

    assert reason(topics.story(30, **trait), votes) == expected


def test_a_quoted_headline_stays_one_short_line():
    topics = Topics()

    line = reason(topics.story(0), voted([topics.story(0, headline="Long\nheadline " * 50)]))

    assert line.startswith("close to “Long headline Long")
    assert len(line) < 110


def test_a_fit_is_a_place_among_recent_stories_and_a_chance_once_calibrated():
    topics = Topics()
    votes, background = voted(topics.stories([0], 5)) + voted(topics.stories([1], 5), -1), topics.stories(range(20), 3)
    plain, tuned = (fit_taste(votes, [], background, NOW, tuning) for tuning in (None, Tuning(slope=5, intercept=-1)))
    liked, disliked = topics.stories([0, 1])

    assert fit_of(plain, liked).percentile > 0.9 > 0.1 > fit_of(plain, disliked).percentile
    assert fit_of(plain, liked).chance is None
    assert fit_of(tuned, liked).chance > 0.7 > 0.3 > fit_of(tuned, disliked).chance
    assert fit_of(fit_taste(votes, [], [], NOW), liked).percentile is None
    assert fit_of(fit_taste([], [], background, NOW), liked) is None


def test_a_story_that_only_sank_says_what_held_it_back():
    topics = Topics()
    votes = voted(topics.stories(range(15))) + voted(topics.stories(range(15), domain="spam.example"), -1)
    taste = fit_taste(votes, [], [], NOW)

    assert fit_of(taste, topics.story(30, domain="spam.example")).reason == "held back by its link"


def test_the_reason_names_a_typed_author_or_dislike():
    topics = Topics()
    author = Interest("ada king", topics.story(1).vector)
    less = Interest("golf", topics.story(2).vector, disliked=True)

    assert reason(topics.story(0, authors=("Ada King",)), interests=[author]) == "by Ada King, whom you like"
    assert reason(topics.story(2, dated_at=OLD), interests=[less]) == "close to “golf”, which you want less of"
