"""Why a story ranks where it does, in one line, taken from the largest part of its score."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from core.domain.story import Interest, Story
from core.ranking.scores import Ranked, Taste, item_of, shared_parts, sharers_of
from core.ranking.vote_weights import Verdict
from models.taste.model import Prediction
from models.taste.space import Places
from models.taste.traits import KINDS, STEM, words_of

NOTABLE = 0.015  # A smaller part of a score is no reason.
CLOSE, RELATED = 0.4, 0.15  # cosines
FEWEST_COMPARED = 10
QUOTE_LENGTH = 70
# Within a part, the kind that a reader would most easily recognise comes first.
TRAIT_PARTS = {
    "its words": ("word", "characters"),
    "its link": ("domain", "section", "host", "form"),
    "its source": ("source",),
    "who shared it": ("account",),
}

Cause = tuple[float, str]


@dataclass(frozen=True, slots=True)
class Fit:
    percentile: float | None  # the share of the desk's recent stories that score lower; None with too few of them
    reason: str
    chance: float | None  # of a like; None until the desk is calibrated


def reasons(taste: Taste, ranked: Sequence[Ranked]) -> list[str]:
    stories = [each.story for each in ranked]
    lines = []
    for story, own in zip(stories, _own_causes(taste, stories), strict=True):
        parts = shared_parts(taste, story, taste.now)
        sharers = parts.sharers, _sharers_text(story)
        shared = [(parts.freshness, "among the newest"), (parts.chance, f"{story.chance:.0%} front-page chance")]
        lift, text = max([*own, sharers, *shared])
        if lift < NOTABLE:
            text = _lowered(own) or "nothing in particular lifted it"
        elif sharers[0] >= NOTABLE and text != sharers[1]:
            text += f"; {sharers[1]}"
        lines.append(text)
    return lines


def fit_of(taste: Taste, story: Story) -> Fit | None:
    """By the desk's own taste alone: a typed headline would beat every stored story on freshness."""
    if taste.model is None:
        return None
    reading, known = taste.model.read([item_of(story)]), taste.model.examples_read
    scores = reading.scores.double().numpy()
    # A typed headline has no sharers, so theirs must not count for the others either.
    comparable = torch.tensor([bool(story.shares) or kind not in ("source", "account") for kind in KINDS])
    others = (known.meaning + known.traits @ comparable.float())[len(taste.lessons) :][: taste.sampled].numpy()
    chances = taste.tuning.chances(scores)
    [causes] = _own_causes(taste, [story], reading)
    lift, text = max(causes, default=(0.0, ""))
    if lift < NOTABLE:
        text = _lowered(causes) or "unlike anything that this desk has liked"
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


def _own_causes(taste: Taste, stories: Sequence[Story], reading: Prediction | None = None) -> list[list[Cause]]:
    if taste.model is None or not stories:
        return [[] for _ in stories]
    items = [item_of(story) for story in stories]
    reading = reading or taste.model.read(items)
    likenesses = _likenesses(taste, taste.model.landmarks, reading.places, reading.meaning)
    rows = zip(stories, likenesses, reading.traits.tolist(), taste.model.strongest_traits(items), strict=True)
    return [
        [*likeness, *_trait_causes(story, dict(zip(KINDS, lifts, strict=True)), strongest)]
        for story, likeness, lifts, strongest in rows
    ]


def _likenesses(taste: Taste, landmarks: Places, places: Places, lifts: torch.Tensor) -> Iterator[list[Cause]]:
    """The nearest lesson that points the way that each story's meaning moved it."""
    lessons = taste.lessons[: len(landmarks.own)]
    sides = torch.tensor([1.0 if isinstance(each, Interest) else each.approval - 0.5 for each in lessons])
    cosines = (2 * places.own @ landmarks.own.T + places.topic @ landmarks.topic.T) / 3
    closeness, nearest = cosines.masked_fill(lifts[:, None] * sides <= 0, -1).max(1)
    for lift, cosine, row in zip(lifts.tolist(), closeness.tolist(), nearest.tolist(), strict=True):
        relation = "close to" if cosine >= CLOSE else "loosely related to"
        yield [(lift, f"{relation} {_named(lessons[row])}")] if cosine >= RELATED else []


def _named(lesson: Interest | Verdict) -> str:
    if isinstance(lesson, Interest):
        return f"your interest {_quoted(lesson.text)}"
    return f"{_quoted(lesson.story.headline)}, which you {'liked' if lesson.approval > 0.5 else 'disliked'}"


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
        case "domain":
            return f"from {_short(trait)}, which this desk has liked"
        case "source" | "account":
            return f"shared by {_short(trait)}, whose stories this desk has liked"
    return "its link is like those that this desk has liked"


def _sharers_text(story: Story) -> str:
    count = len(sharers_of(story))
    if count == 1:
        return f"shared by {_short(story.shares[0].account or story.shares[0].source)}, whom others often repost"
    sources = {(share.source_id, share.source) for share in story.shares}
    return f"shared by {count} {'sources' if count == len(sources) else 'sources and accounts'}"


def _quoted(text: str) -> str:
    return f"“{_short(text)}”"


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= QUOTE_LENGTH else f"{line[: QUOTE_LENGTH - 1].rstrip()}…"
