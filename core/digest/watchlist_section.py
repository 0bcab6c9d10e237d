"""Composes the watchlist's part of a digest."""

from collections.abc import Mapping, Sequence

from core.digest.cards import Cards, named_link
from core.digest.watchlist import Coverage, Mention
from core.domain.chat import Bold, Line, Message, Span
from core.domain.desk import Desk
from core.domain.digest import Post
from core.domain.emoji import SENTIMENT_MEANINGS, first_emoji
from core.domain.english import listed
from core.domain.story import Story
from models.reader.labels import JUNK_KINDS, MAJOR_NEWS

# Further events are links in the summary, to keep the digest short.
MOST_CARDS = 3
MOST_CARDS_OF_MAJOR_NEWS = 10


def labels_of(event: Story, covered: Sequence[Coverage]) -> dict[str, str]:
    """Returns, by company, the label of each that the event names."""
    return {each.company.name: mention.label for each in covered for mention in each.mentions if mention.story is event}


def label_texts(labels: Mapping[str, str], meanings: Mapping[str, str]) -> list[str]:
    return [" ".join([*first_emoji([label], meanings), f"{name}: {label}"]) for name, label in labels.items()]


def watch_posts(
    desk: Desk,
    covered: Sequence[Coverage],
    news: Sequence[Coverage],
    digest: Sequence[Story],
    cards: Cards,
    alerted: Sequence[Story] = (),
) -> list[Post]:
    """Returns a summary with a line for each company, then cards for the biggest events that the digest lacks.

    `news` is the part of `covered` that has come in since the last edition, and only that is counted.
    A compact digest has the summary alone, with a link to each of those events.
    """
    featured = _featured(covered, news)
    if not featured and not any(each.mentions for each in news):
        return []
    meanings, compact = desk.preferences.meanings, desk.preferences.compact
    emoji = first_emoji(SENTIMENT_MEANINGS, meanings)
    positions = {event: position for position, event in enumerate(digest, 1)}
    posts: list[Post] = []

    def add_card(company: str, mention: Mention, reason: str) -> None:
        event = mention.story
        positions[event] = len(positions) + 1
        labels = {company: mention.label} | labels_of(event, covered)
        card = cards.card(event, positions[event], reason, label_texts(labels, meanings))
        posts.append(Post(card, event, slot="watchlist", company=company, label=mention.label, emoji=emoji))

    for company, mention in [] if compact else featured:
        major = _is_major(mention)
        has_room = len(posts) < (MOST_CARDS_OF_MAJOR_NEWS if major else MOST_CARDS)
        # What is likely to repeat an alert or an earlier card stays a link in the summary.
        if has_room and mention.story not in positions and mention.story.retold < 1:
            add_card(company, mention, f"major news on {company}" if major else f"the biggest news on {company}")
    linked = list(dict.fromkeys(mention.story for _, mention in featured if mention.story not in positions))

    room = 0 if compact else len(posts) + desk.preferences.unsure
    for each in news:
        for mention in filter(_may_feature, each.doubtful()):
            if len(posts) < room and mention.story not in positions and mention.story not in linked:
                add_card(each.company.name, mention, "which label fits?")

    lines = [_title(featured), *_company_lines(news, featured, positions), *_quiet_lines(news, featured, alerted)]
    if not compact:
        lines.append([f"Correct a story's label with {' '.join(emoji)}"])
    return [Post(Message(lines), also_shows=linked), *posts]


def _featured(covered: Sequence[Coverage], news: Sequence[Coverage]) -> list[tuple[str, Mention]]:
    """Picks each company's major events, or else its biggest new one. The biggest of all comes first."""
    featured = []
    for whole, new in zip(covered, news, strict=True):
        major = [mention for mention in whole.biggest_first() if _is_major(mention) and _may_feature(mention)]
        biggest = [mention for mention in new.biggest_first() if _may_feature(mention)][:1]
        featured += [(whole.company.name, mention) for mention in major or biggest]
    return sorted(featured, key=lambda pair: pair[1].weight, reverse=True)


def _is_major(mention: Mention) -> bool:
    return mention.story.significance >= MAJOR_NEWS


def _may_feature(mention: Mention) -> bool:
    """Naming a company must not buy a place for a promotion, or for whatever a member chose to share."""
    return not mention.story.from_members and mention.story.kind not in JUNK_KINDS


def _title(featured: Sequence[tuple[str, Mention]]) -> Line:
    """A notification shows a message's first words, so they are the biggest news."""
    return [Bold("Watchlist"), *(f": {mention.telling.headline}" for _, mention in featured[:1])]


def _company_lines(
    news: Sequence[Coverage], featured: Sequence[tuple[str, Mention]], positions: Mapping[Story, int]
) -> list[Line]:
    tallies = {each.company.name: f": {each.tally()}." for each in news if each.mentions}
    names = dict.fromkeys([*(company for company, _ in featured), *tallies])
    lines: list[Line] = []
    for name in names:
        line: list[Span] = [Bold(name), tallies.get(name, ".")]
        for number, mention in enumerate(mention for company, mention in featured if company == name):
            line.append(" Also: " if number else " Biggest: ")
            if mention.story in positions:
                line.append(f"no. {positions[mention.story]}.")
            else:
                line += [*named_link(mention.telling), "."]
        lines.append(line)
    return lines


def _quiet_lines(
    news: Sequence[Coverage], featured: Sequence[tuple[str, Mention]], alerted: Sequence[Story]
) -> list[Line]:
    """Names the companies without news. One that had an alert since the last edition did have some."""
    names = {name for name, _ in featured}
    quiet = [each.company for each in news if not each.mentions and each.company.name not in names]
    after_alert = [each.name for each in quiet if any(each.named_in(t.headline) for e in alerted for t in e.tellings)]
    lines: list[Line] = [[f"Nothing more on {listed(after_alert, 10)} since the alert."]] if after_alert else []
    if rest := [each.name for each in quiet if each.name not in after_alert]:
        lines.append([f"Nothing on {listed(rest, 10)}."])
    return lines
