"""`/score` says how big a headline's news is and how it fits a desk, and gives its front-page chance."""

from collections.abc import Sequence
from functools import partial

from core.commands.arguments import wordings_in
from core.commands.call import Call
from core.commands.command import ChatCommand
from core.domain.chat import Line, Message
from core.domain.command_spec import Option
from core.inference.drafts import Draft, read_drafts
from core.inference.score_report import score_lines
from core.inference.serving import scorer_item
from core.ranking.reasons import fit_of
from core.ranking.scores import Taste
from core.sources.types import Entry, Page

SCORE = ChatCommand(
    "score",
    "How big the news is, how it fits this desk, and its front-page chance",
    Option("headline", "A headline or a link; put || between wordings to compare them"),
)


@SCORE.form("<headline or link>", "Scores it, or compares wordings with || between", example="Rust 2.0 is out")
async def score(call: Call, text: str) -> Message:
    pages = await wordings_in(call.services.web, text)
    if call.existing_desk is None:
        return Message(await call.services.compute(_scored, call, pages, None))
    return Message(await call.services.from_taste(call.existing_desk, call.now, partial(_scored, call, pages)))


def _scored(call: Call, pages: Sequence[Page], taste: Taste | None) -> list[Line]:
    models = call.services.models
    items = [scorer_item(page.headline, page.url, page.domain) for page in pages]
    drafts = [Draft(Entry(page.headline, page.url, page.domain, page.summary), call.now) for page in pages]
    stories = read_drafts(models, drafts)
    fits = [fit_of(taste, story) for story in stories] if taste else []
    summaries = [page.summary for page in pages]
    return score_lines(models.scorer(), items, summaries, [story.significance for story in stories], fits)
