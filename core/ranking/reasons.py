"""Says in one line why a story ranks where it does, from the largest parts of its score."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from core.domain.phrases import author_key
from core.domain.story import Interest, Story
from core.events.publishers import outlets_of
from core.ranking.prior import accounts_of, feeds_of
from core.ranking.scores import Ranked, Taste, item_of, typed_author_lifts
from core.ranking.vote_weights import Tally
from models.reader.labels import SOLID_NEWS, size_of
from models.taste.model import Prediction
from models.taste.space import Positions
from models.taste.traits import KINDS, STEM, words_of

NOTABLE = 0.015  # A smaller part of a score is no reason.
CLEAR = 0.1  # From this, the taste is named even beside a larger part.
CLOSE, RELATED = 0.4, 0.15  # cosines
FEWEST_COMPARED = 10
QUOTE_LENGTH = 70
UNRELATED = "unlike anything that this desk has liked"
# Within a part, the kind that a reader would most easily recognise comes first.
TRAIT_PARTS = {
    "its words": ("word", "characters"),
    "its link": ("domain", "section", "host", "form"),
    "its source": ("source",),
    "who shared it": ("account",),
    "its sort": ("sort",),
    "its authors": ("author",),
}

Cause = tuple[float, str]


@dataclass(frozen=True, slots=True)
class Fit:
    percentile: float | None  # the share of the desk's recent stories that score lower; None with too few of them
    reason: str
    chance: float | None  # of a like; None until the desk is calibrated


def reasons(taste: Taste, ranked: Sequence[Ranked]) -> list[str]:
    lines = []
    for each, own in zip(ranked, _own_causes(taste, [each.story for each in ranked]), strict=True):
        prior, standing = each.prior, _standing(each)
        lesser = [(prior.freshness, "among the newest"), (prior.chance, f"{each.story.chance:.0%} front-page chance")]
        lift, text = max([*own, *lesser])
        if standing and max(0.0, prior.significance) + prior.coverage >= lift:
            text = f"{standing}; {text}" if (lift, text) in own and lift >= CLEAR else standing
        elif lift < NOTABLE:
            text = _lowered([*own, (prior.kind, _kind_text(each.story))]) or "nothing in particular lifted it"
        elif standing:
            text += f"; {standing}"
        lines.append(text)
    return lines


def fit_of(taste: Taste, story: Story) -> Fit | None:
    """Judges by the desk's own taste alone, since a typed headline would beat every stored story on freshness."""
    if taste.model is None:
        return None
    prediction = taste.model.predict([item_of(story)])
    scores = prediction.scores.double().numpy()
    # A typed headline has no sharers, so theirs must not count for the others either.
    others = taste.model.solution.unjudged_scores[int(bool(story.shares)), : len(taste.sample_ids)].numpy()
    chances = taste.tuning.chances(scores)
    [causes] = _own_causes(taste, [story], prediction)
    lift, text = max(causes, default=(0.0, ""))
    if lift < NOTABLE:
        text = _lowered(causes) or UNRELATED
    elif scores[0] < 0:
        text = _lowered(causes) or text
    return Fit(
        float(np.mean(others < scores[0])) if len(others) >= FEWEST_COMPARED else None,
        text,
        None if chances is None else float(chances[0]),
    )


def _lowered(causes: Sequence[Cause]) -> str:
    lift, text = min(causes, default=(0.0, ""))
    return text if lift <= -NOTABLE else ""


def _own_causes(taste: Taste, stories: Sequence[Story], prediction: Prediction | None = None) -> list[list[Cause]]:
    if taste.model is None or not stories:
        return [[] for _ in stories]
    items = [item_of(story) for story in stories]
    prediction = prediction or taste.model.predict(items)
    likenesses = _likenesses(taste.judged, taste.model.judged_positions, prediction)
    rows = zip(stories, likenesses, prediction.traits.tolist(), taste.model.strongest_traits(items), strict=True)
    return [
        [
            *likeness,
            *_author_causes(taste, story),
            *_trait_causes(story, dict(zip(KINDS, lifts, strict=True)), strongest),
        ]
        for story, likeness, lifts, strongest in rows
    ]


def _likenesses(judged: Sequence[Interest | Tally], known: Positions, prediction: Prediction) -> Iterator[list[Cause]]:
    """Finds, for each story, the nearest interest or voted story that points the way that its meaning moved it."""
    new, lifts = prediction.positions, prediction.meaning
    sides = torch.tensor(
        [0.5 - each.disliked if isinstance(each, Interest) else each.approval - 0.5 for each in judged]
    )
    cosines = (2 * new.own @ known.own.T + new.topic @ known.topic.T) / 3
    closeness, nearest = cosines.masked_fill(lifts[:, None] * sides <= 0, -1).max(1)
    for lift, cosine, row in zip(lifts.tolist(), closeness.tolist(), nearest.tolist(), strict=True):
        relation = "close to" if cosine >= CLOSE else "loosely related to"
        yield [(lift, f"{relation} {_named(judged[row])}")] if cosine >= RELATED else []


def _named(judged: Interest | Tally) -> str:
    if isinstance(judged, Tally):
        return f"{_quoted(judged.story.headline)}, which you {'liked' if judged.approval > 0.5 else 'disliked'}"
    return (
        f"{_quoted(judged.text)}, which you want less of"
        if judged.disliked
        else f"your interest {_quoted(judged.text)}"
    )


def _author_causes(taste: Taste, story: Story) -> Iterator[Cause]:
    for name, lift in typed_author_lifts(taste, story).items():
        yield lift, f"by {_short(name)}, whom you {'like' if lift > 0 else 'want less of'}"


def _trait_causes(story: Story, lifts: Mapping[str, float], strongest: Mapping[str, str]) -> Iterator[Cause]:
    for part, kinds in TRAIT_PARTS.items():
        lift = sum(lifts[kind] for kind in kinds)
        if lift < 0:
            yield lift, f"held back by {part}"
        elif named := next((kind for kind in kinds if kind in strongest), None):
            yield lift, _trait_text(story, named, strongest[named])


def _trait_text(story: Story, kind: str, trait: str) -> str:
    match kind:
        case "word":
            told = [word for word in words_of(item_of(story).text) if word[:STEM] == trait]
            where = f"mentions {_quoted(told[0])}" if told else f"has {_quoted(trait)} in its link"
            return f"{where}, which this desk has liked"
        case "characters":
            return "worded like what this desk has liked"
        case "sort":
            return f"{trait}, which this desk has liked"
        case "author":
            name = next(name for name in story.authors if author_key(name) == trait)
            return f"by {_short(name)}, whose stories this desk has liked"
        case "domain":
            return f"from {_short(trait)}, which this desk has liked"
        case "source" | "account":
            return f"shared by {_short(trait)}, whose stories this desk has liked"
    return "its link is like those that this desk has liked"


def _standing(ranked: Ranked) -> str:
    """Says how big the news is and how widely it was told, as far as either lifted it: "major news, 7 outlets"."""
    story, parts = ranked.story, []
    if ranked.prior.significance >= NOTABLE and story.kind == "news":
        parts.append(size_of(story.significance) if story.significance >= SOLID_NEWS else "above the usual")
    if ranked.prior.coverage >= NOTABLE:
        parts.append(_coverage_text(story))
    return ", ".join(parts)


def _coverage_text(story: Story) -> str:
    outlets, feeds, accounts = len(outlets_of(story)), feeds_of(story), accounts_of(story)
    if outlets > 1:
        return f"{outlets} outlets"
    if feeds + len(accounts) == 1:
        return f"shared by {_short(next(iter(accounts)))}, whom others often repost"
    sharers = " and ".join(name for name, count in (("sources", feeds), ("accounts", len(accounts))) if count)
    return f"shared by {feeds + len(accounts)} {sharers}"


def _kind_text(story: Story) -> str:
    return "" if story.kind == "news" else f"held back as {story.kind}"


def _quoted(text: str) -> str:
    return f"“{_short(text)}”"


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= QUOTE_LENGTH else f"{line[: QUOTE_LENGTH - 1].rstrip()}…"
