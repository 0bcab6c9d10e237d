"""The product's ranking and selection, and the recipes that it is compared with."""

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from benchmarks.taste_teams import DIGEST, Day, Digest, Ranker, Team
from core.digest.feedback import BACKGROUND_COVERS, SILENCE_COVERS, TIME_TO_VOTE
from core.ranking.scores import fit_taste, rank
from core.ranking.selection import select_digest


def newsdesk(day: Day) -> Digest:
    """Given only what the bot keeps."""
    background = [story for story in day.seen if day.now - story.dated_at < BACKGROUND_COVERS]
    shown = [story for story in day.shown if TIME_TO_VOTE <= day.now - story.dated_at <= SILENCE_COVERS]
    taste = fit_taste(day.votes, day.interests, background, day.now, shown=shown)
    slots = select_digest(taste, rank(taste, day.candidates, day.now), DIGEST, day.candidates[0].headline)
    return Digest([s.story for s in slots if not s.exploring], [s.story for s in slots if s.exploring])


def arxiv_sanity(team: Team) -> Ranker:
    """arxiv-sanity-lite's recipe. Its vocabulary comes from all four weeks, which can only help it."""
    texts = [story.headline for story in team.stories + team.examples]
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2).fit_transform(texts + [i.text for i in team.interests])
    given = list(range(len(team.stories), words.shape[0]))

    def digest(day: Day) -> Digest:
        liked = given + [vote.story.id for vote in day.votes if vote.value > 0]
        if not liked:
            return Digest(day.candidates[:DIGEST])
        rows = [story.id for story in day.seen] + given
        svm = LinearSVC(C=0.01, class_weight="balanced", random_state=0).fit(words[rows], np.isin(rows, liked))
        return _best(day, svm.decision_function(words[[story.id for story in day.candidates]]))

    return digest


def nearest_like(day: Day) -> Digest:
    """The highest cosine to a liked story."""
    liked = [vote.story.vector for vote in day.votes if vote.value > 0] + [each.vector for each in day.interests]
    if not liked:
        return Digest(day.candidates[:DIGEST])
    return _best(day, (np.array([story.vector for story in day.candidates]) @ np.array(liked).T).max(1))


def _best(day: Day, scores: NDArray[np.floating]) -> Digest:
    return Digest([day.candidates[row] for row in np.argsort(-scores, kind="stable")[:DIGEST]])
