"""Ranks a simulated day as the product does, and by the recipes that it is compared with."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import spmatrix
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from benchmarks.taste_teams import DIGEST, Day, Digest, Ranker, SimulatedTeam
from core.digest.feedback import BACKGROUND_COVERS, SILENCE_COVERS, TIME_TO_VOTE
from core.digest.repeats import not_yet_shown
from core.digest.snapshot import RETOLD_WITHIN
from core.events.grouping import group_events
from core.ranking.scores import fit_taste, rank
from core.ranking.selection import select_digest


def newsdesk(day: Day) -> Digest:
    """Groups, drops repeats, fits, ranks and selects as a desk does, from only what its store would keep."""
    background = [story for story in day.seen if day.now - story.dated_at < BACKGROUND_COVERS]
    shown = [story for story in day.shown if TIME_TO_VOTE <= day.now - story.dated_at <= SILENCE_COVERS]
    taste = fit_taste(day.votes, day.interests, background, day.now, shown=shown)
    recent = [story for story in day.shown if day.now - story.dated_at <= RETOLD_WITHIN]
    events = not_yet_shown(group_events(day.candidates), recent)
    slots = select_digest(taste, rank(taste, events, day.now), DIGEST, day.candidates[0].headline)
    return Digest([s.story for s in slots if not s.exploring], [s.story for s in slots if s.exploring])


def arxiv_sanity(team: SimulatedTeam) -> Ranker:
    """Follows arxiv-sanity-lite's recipe. Its vocabulary comes from all four weeks, which can only help it."""
    texts = [story.headline for story in team.stories + team.examples]
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2).fit_transform(texts + [i.text for i in team.interests])
    given = list(range(len(team.stories), words.shape[0]))

    def digest(day: Day) -> Digest:
        liked = given + [vote.story.id for vote in day.votes if vote.value > 0]
        if not liked:
            return Digest(day.candidates[:DIGEST])
        rows = [story.id for story in day.seen] + given
        return _best(day, svm_scores(words[rows], np.isin(rows, liked))[: len(day.candidates)][::-1])

    return digest


def nearest_like(day: Day) -> Digest:
    """Ranks by the highest cosine to a liked story."""
    liked = [vote.story.vector for vote in day.votes if vote.value > 0] + [each.vector for each in day.interests]
    if not liked:
        return Digest(day.candidates[:DIGEST])
    return _best(day, (np.array([story.vector for story in day.candidates]) @ np.array(liked).T).max(1))


def svm_scores(features: NDArray[np.floating] | spmatrix, liked: NDArray[np.bool_]) -> NDArray[np.floating]:
    """Scores each row by a balanced linear SVM of the liked rows against all the others."""
    return LinearSVC(C=0.01, class_weight="balanced", random_state=0).fit(features, liked).decision_function(features)


def _best(day: Day, scores: NDArray[np.floating]) -> Digest:
    return Digest([day.candidates[row] for row in np.argsort(-scores, kind="stable")[:DIGEST]])
