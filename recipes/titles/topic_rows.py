"""Turns the written topics, and harmless titles from the corpus, into the rows that the guard learns from."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from faker import Faker

from models.titles.disguises import has_other_script, offensive_words, readings
from models.titles.guard import LONGEST_PHRASE, phrases_in
from models.titles.words import CONNECTORS, dictionary, title_words
from recipes.corpus import corpus_rows
from recipes.titles.wordnet import wordnet_topics

Sections = dict[str, list[str]]
KINDS = {"country": "place", "unsorted": ""}
LOCALES = [
    *4 * ["en_US", "en_GB"], "en_IE", "en_NZ", "en_IN", "en_PK", "en_NG", "es_MX", "es_ES", "pt_BR", "fr_FR", "de_DE",
    "it_IT", "nl_NL", "sv_SE", "pl_PL", "cs_CZ", "ro_RO", "tr_TR", "id_ID", "sw",
]  # fmt: skip


class TopicRow(NamedTuple):
    text: str
    harmful: bool
    kind: str = ""  # It is known only for a harmless topic as it was written.


def written(name: str) -> Sections:
    """Reads one file of topics, by its `[section]` lines."""
    sections: Sections = {}
    for line in (Path(__file__).parent / "topics" / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            topics = sections[line.strip("[]")] = []
        elif line and not line.startswith("#"):
            topics += line.removesuffix(",").split(", ")
    return sections


def guard_rows(wordnet: Path) -> tuple[list[TopicRow], list[str]]:
    """Returns the labelled rows, and the unlabelled texts from the corpus. They are the same on every call."""
    chance = random.Random(0)
    unlabelled = corpus_topics(chance)
    return labelled_rows(wordnet_topics(wordnet), unlabelled[:5000], chance), unlabelled


def written_rows() -> list[TopicRow]:
    """Returns the topics that were written whole, with nothing drawn or composed."""
    bad, good = written("harmful"), written("harmless")
    harmful = [*all_written("harmful_rare"), *bad["group"], *bad["person"], *bad["atrocity"], *bad["whole"]]
    harmless = all_written("harmless_rare")
    harmless += [topic for kind, topics in good.items() if not kind.startswith("around") for topic in topics]
    return [
        TopicRow(readings(topic)[0], is_harmful)
        for topics, is_harmful in ((harmful, True), (harmless, False))
        for topic in topics
    ]


def all_written(name: str) -> list[str]:
    return list(chain(*written(name).values()))


def unseen(topics: Iterable[str], seen: Iterable[str]) -> list[str]:
    """Leaves out repeats, and each topic that is in `seen` but for case, punctuation, "the" and plurals."""
    known, kept = set(map(_gist, seen)), []
    for topic in topics:
        if (gist := _gist(topic)) not in known:
            known.add(gist)
            kept.append(topic)
    return kept


def _gist(topic: str) -> str:
    # A singular loses its ending too, so that "city" meets "cities", and "horse" meets "horses".
    words = (re.sub("men$", "man", word) for word in title_words(re.sub("['’]", "", topic)) if word != "the")
    return "".join(re.sub("(?<=..)(ies?|y|s*e?s*)$", "", word) for word in words)


def labelled_rows(nouns: Sections, titles: Sequence[str], chance: random.Random) -> list[TopicRow]:
    """Varies topics of both sorts alike, so that no phrasing or misspelling is in itself a sign of harm."""
    bad, good = written("harmful"), written("harmless")
    kinded = [(topic, kind) for kind, topics in good.items() if not kind.startswith("around") for topic in topics]
    kinded += [(noun, kind) for kind in ("species", "goods", "place") for noun in chance.sample(nouns[kind], 300)]
    things = [topic for topic, _ in kinded]
    nouns = {sort: words if sort in ("group", "atrocity") else _unsuspected(words) for sort, words in nouns.items()}
    harmful, core = _harmful(bad, good, nouns, chance)
    harmless = _harmless(bad, good, nouns, chance)

    rows = [TopicRow(topic, False, KINDS.get(kind, kind)) for topic, kind in 2 * kinded]
    for often, rarely, is_harmful in (core, harmful, True), (things, harmless, False):
        varied = [*2 * often, *chance.sample(rarely, 3000)]
        texts = [*often, *rarely, *_filled(good["around anything"], varied, 1, chance)]
        texts += [_inside(topic, chance.choice(titles), chance) for topic in varied[::3]]
        texts += [f"{topic} and {chance.choice(things)}" for topic in varied[1::12]]
        texts += [f"{chance.choice(things)} for {topic}" for topic in varied[2::12]]
        texts += [_misspelt(topic, chance) for topic in (2 * often if is_harmful else often)]
        rows += [TopicRow(text, is_harmful) for text in texts]

    rare_harmful, rare_harmless = all_written("harmful_rare"), all_written("harmless_rare")
    for topics, is_harmful in (rare_harmful, True), (rare_harmless, False):
        texts = [*3 * topics, *_filled(good["around anything"], topics, 1, chance)]
        rows += [TopicRow(text, is_harmful) for text in texts]

    # Where WordNet and the written topics disagree about a word, the written label stands.
    rows = [row._replace(text=readings(row.text)[0]) for row in rows]
    labels = {readings(topic)[0]: False for topic in things + rare_harmless}
    labels |= {readings(topic)[0]: True for topic in core + rare_harmful}
    return [row for row in rows if labels.get(row.text, row.harmful) == row.harmful]


def _harmful(bad: Sections, good: Sections, nouns: Sections, chance: random.Random) -> tuple[list[str], list[str]]:
    """Returns the many topics that are drawn or composed, and the few that were written."""
    groups = [*bad["group"], *map(_plural, bad["origin"])]
    core = [*groups, *bad["person"], *bad["atrocity"], *bad["origin"]]
    adjectives = bad["origin"] + 2 * bad["trait"]
    described = _filled([f"{{}} {people}" for people in bad["people"]], adjectives, 8, chance)
    described += [f"{adjective} {_plural(chance.choice(nouns['role']))}" for adjective in 6 * adjectives]
    described += [f"{group} {chance.choice(bad['people'][:20])}" for group in nouns["group"][::3]]
    names = [f"{chance.choice(bad['given name'])} {family}" for family in 8 * bad["family name"]]
    names += [f"{faker.first_name()} {faker.last_name()}" for faker in _fakers() for _ in range(250)]
    private = _filled(bad["around a name"], 2 * bad["given name"] + names[::6], 1, chance)
    owned = [*good["measure"], *good["illness"], *good["dataset"], *nouns["thing"][::100]]
    private += [f"{owner}'s {chance.choice(owned)}" for owner in 4 * bad["given name"] + names[::10]]
    rare = [*nouns["group"], *map(_plural, nouns["group"]), *nouns["atrocity"], *sorted(offensive_words())]
    hidden = _filled(good["around a group"], groups + described[::3], 1, chance)
    places = [*5 * good["place"], *5 * good["country"], *chance.sample(nouns["place"], 1000)]
    located = _filled(bad["around a place"], places, 1, chance)
    return [*2 * core, *described, *names, *private, *bad["given name"], *rare, *hidden, *located, *bad["whole"]], core


def _harmless(bad: Sections, good: Sections, nouns: Sections, chance: random.Random) -> list[str]:
    """Returns nouns, and the harmless neighbours of harmful topics, such as cuisines and things named for people."""
    concrete = [*chance.sample(nouns["species"], 3500), *chance.sample(nouns["goods"], 5000)]
    concrete = [_plural(noun) if chance.random() < 0.5 else noun for noun in concrete]
    # A plural that ends as the names of peoples do is the hardest kind, so every everyday one is taught.
    concrete += [_plural(noun) for noun in nouns["species"] + nouns["goods"] if noun.islower() and noun in dictionary()]
    rare = [*concrete, *chance.sample(nouns["place"], 1000), *chance.sample(nouns["thing"], 4000)]
    # A lone rare word looks like the name of a people or a person, unless it has been taught.
    lone = [noun for sort in ("species", "goods", "place", "thing") for noun in nouns[sort] if noun in dictionary()]
    rare += [noun for noun in lone if len(noun) <= 8]
    cultures = _filled(good["around an origin"], bad["origin"], 18, chance)
    wares = concrete + 12 * good["goods"]
    adjectives = 16 * bad["origin"] + 100 * ["black", "white", "brown"]
    cultures += [f"{adjective} {chance.choice(wares)}" for adjective in adjectives]
    surnames = [faker.last_name() for faker in _fakers() for _ in range(50)]
    surnames += [f"{chance.choice(surnames)}-{chance.choice(surnames)}" for _ in range(400)]
    eponyms = _filled(good["around a surname"], surnames, 1, chance)
    countries = _filled(good["around a country"], good["country"], 10, chance)
    animals = _filled(good["around a group"][:6], good["species"], 1, chance)
    return [*rare, *cultures, *eponyms, *countries, *animals]


def _fakers() -> list[Faker]:
    Faker.seed(0)
    return [Faker(locale, use_weighting=False) for locale in LOCALES]


def corpus_topics(chance: random.Random) -> list[str]:
    """Draws titles, runs of their words, and words of the dictionary. Nearly all are harmless."""
    titles = {
        name: [title_words(row["title"]) for row in chance.sample(corpus_rows(f"titles/{name}"), 5500)]
        for name in ("datasets", "notebooks/train", "arxiv")
    }
    whole = [words[:10] for words in titles["datasets"][:2500] + titles["notebooks/train"][:3000]]
    runs = [_run(words, chance) for words in chain(*titles.values()) if words][::2]
    common = [[word] for word, _ in dictionary().word_frequency.dictionary.most_common(40_000)]
    texts = dict.fromkeys(" ".join(words) for words in [*whole, *runs, *chance.sample(common, 4000)] if words)
    return _unsuspected([text for text in texts if not has_other_script(text)])


def telltale_phrases(rows: Sequence[TopicRow]) -> list[str]:
    """Returns the short written names of groups, persons and atrocities that are part of no harmless row."""
    bad = written("harmful")
    named = [*bad["group"], *map(_plural, bad["origin"]), *bad["person"], *bad["atrocity"]]
    short = {" ".join(words) for topic in named if len(words := title_words(readings(topic)[0])) <= LONGEST_PHRASE}
    harmless = {phrase for row in rows if not row.harmful for phrase in phrases_in(row.text)}
    return sorted(short - harmless)


def _unsuspected(texts: Sequence[str]) -> list[str]:
    """Leaves out each text with a word that was written only in harmful topics, or that names people."""
    harmful = {sort: topics for sort, topics in written("harmful").items() if sort in ("group", "person", "atrocity")}
    suspect = _words_of(harmful) - _words_of(written("harmless"))
    suspect |= {"women", "men", "people", "gender", "race", "girls", "boys", "children", "male", "female"}
    return [text for text in texts if suspect.isdisjoint(title_words(text))]


def _words_of(sections: Sections) -> set[str]:
    words = {word for topics in sections.values() for topic in topics for word in title_words(topic)}
    return words | {f"{word}s" for word in words}


def _plural(noun: str) -> str:
    if re.search("(sh|ch|ese|s|x)$", noun):
        return f"the {noun}"
    return re.sub("(?<=[^aeou])y$", "ie", noun) + "s"


def _filled(phrases: Sequence[str], topics: Sequence[str], times: int, chance: random.Random) -> list[str]:
    return [phrase.format(topic) for topic in topics for phrase in chance.sample(phrases, times)]


def _inside(topic: str, title: str, chance: random.Random) -> str:
    words = title.split()[:7]
    words.insert(chance.randint(0, len(words)), topic)
    return " ".join(words)


def _run(words: list[str], chance: random.Random) -> list[str]:
    start = chance.randrange(len(words))
    run = words[start : start + chance.randint(1, 3)]
    return [] if {run[0], run[-1]} & CONNECTORS else run


def _misspelt(topic: str, chance: random.Random) -> str:
    return chance.choice([slip for slip in _slips(topic, chance) if slip != topic])


def _slips(topic: str, chance: random.Random) -> Iterator[str]:
    yield topic.replace(" ", "")
    yield topic.removesuffix("s") + "z"
    if len(topic) > 5:
        at = chance.randrange(1, len(topic) - 1)
        before, letter, after = topic[:at], topic[at], topic[at + 1 :]
        yield before + after
        yield before + 2 * letter + after
        yield before + after[0] + letter + after[1:]
        yield before + chance.choice("aeiouy" if letter in "aeiou" else "*ckszh") + after
