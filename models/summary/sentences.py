"""Splits a summary into sentences, and keeps those that could stand alone under a headline."""

import re
from itertools import accumulate
from typing import NamedTuple

import regex

SHORTEST, LONGEST = 30, 360  # characters
SHORTEST_STANDFIRST, LONGEST_STANDFIRST = 60, 200
SHORTEST_OPENING = 110
MOST_SENTENCES = 20
OPENING = 600  # characters. A report says what happened within so many.
FEWEST_IN_AN_ABSTRACT = 3  # sentences
FEWEST_NEW_WORDS = 5
FEWEST_NEW_IN_A_CLAIM = 3  # A paper's title names a subject, and a few more words make it a claim.
FEWEST_NEW_IN_A_RETELLING = 8
SAID_TWICE = 2  # words of substance
RETOLD = 0.6  # A sentence with this share of the headline's words tells it again.

FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a about after against all also an and are as at be been before between but by can could did do does for from "
        "had has have he her his how i if in into is it its may more new not of on or our over s said say says she "
        "so such t than that the their there these they this to under up us was we were what when where which while "
        "who will with would you your",
    )
)

_MID_LINE = FUNCTION_WORDS - {"say", "says", "said", "it", "had", "about", "up", "more", "over"}  # No line ends so.

_WORD = re.compile(r"[^\W_]+")
# These have a capital only where a sentence or a title starts.
_OPENER = (
    r"(?:The|An?|It|Its|This|That|These|There|They|He|She|We|You|In|On|At|As|If|When|While|After|But|For|With|What|How"
    r"|Here|Some|Many|More|One|Two|Three|Now|However)\b(?:[’']\w+)?,?"
)
_STOP = re.compile(r"(?:[.!?…]+[\"”’')]*) (?=[\"“‘'(\[]?(?:[^\W_a-z]|[a-z]+[A-Z]))|[。！？][」”]? ?")
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mrs?|Ms|Dr|Prof|Gen|Gov|Sens?|Reps?|Lt|Col|Sgt|Capt|Adm|Maj|Rev|St|Mt|Ft|Jr|Sr|Inc|Corp|Co|Cos|Ltd|Bros"
    r"|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec|Calif|Fla|Mass|Wash|No|Vol|Fig|Eq|vs?|al|etc|approx|cf|Ph\.D)"
    r"|\b(?:[A-Za-z]\.)+[A-Za-z]|(?<![\w’'-])[A-Z])\.$"
)
_STARTS_SENTENCE = re.compile(rf"{_OPENER} ")
# Plain text has lost the breaks after a standfirst, a caption or a list's item.
_LOST_BREAK = regex.compile(rf" • | (?=\| )|(?<= [a-z-]+[’”]?) (?={_OPENER} [a-z])(?<! (?:the|an?|of|in|by|to|at|on) )")
_FAINT_BREAK = regex.compile(r" [a-z-]+[’”]?(?<! (?:the|an?|of|in|by|to|at|on|and|with|for|from)) (?:The|Of|Most) ")
_BEFORE_OPENER = re.compile(rf"(\w+)[’”]? (?:{_OPENER} [a-z\d]|(?:If|When|While|By|But) )")
_BEFORE_ANY_CAPITAL = re.compile(r"(\w+)[’”]? (?=[‘“]?[A-Z])")
_DATELINE = re.compile(r"^(?:[A-Z][A-Z .]{3,}(?:, [\w. ]{2,20})? ?(?:\(\w+\))?|\(\w+\)) ?(?:[—–]| --?) ?(?=[A-Z“\"])")
_BEFORE_CAPITAL = re.compile(r" ([a-z]+)[’”]? [‘“]?[A-Z](?![A-Z])")
_ENDED = re.compile(r"(?<!\.\.)[.!?。！？][\"”’')」]*$")
_SPACE_BEFORE_MARK = re.compile(r"(?<=[\w)”]) (?=[,.;:)](?: |$)|[’']s\b)|(?<=\() ")
_NO_PROSE = re.compile(
    r"(?i:\b(?:image|photo(?:graph)?|illustrat(?:ion|or)|screenshot|credit|source)s?(?::| by (?-i:[A-Z])"
    r"| courtesy\b| credit\b))"
    r"|Getty|Shutterstock|\bAP Photo|©|https?://|www\.|\\\w|\$[^$\d ][^$]*\$|^By [A-Z]\S+ [A-Z]"
    r"|^(?:[A-Z]\S+ ){2,3}/ [A-Z]|\bSee (?:all|more)\b"
    # A photograph's caption says who stands where, or ends with the day on which it was taken.
    r"|[,(] ?(?:bottom |top |far |from |second )?(?:left|right|cent(?:er|re)|pictured)[,)]|\((?:top|bottom)\)"
    r"|day, \w+\.? \d+\w*, \d{4}\.$"
    r"|(?i:\b(?:sign up|subscribe|click here|newsletter|follow (?:us|our|live)|read (?:more|on)|enable javascript"
    r"|use cookies|(?:live|latest) updates|(?:live|rolling) coverage|get in touch|get caught up"
    r"|this is a (?:breaking|developing)"
    r"|sponsored (?:article|post)|all rights reserved)\b)"
)
TEASES = re.compile(
    r"(?:Here(?:[’']s| is| are)|Let[’']s|How to|What to|Find out|Learn (?:how|more|why)|Watch|Plus|Also|And"
    r"|Including|Welcome to|In case you|If you|This (?:video|episode|week[’']s))\b|.*\?\W*$"
    r"|[“\"‘'][^“\"]*[”\"’']\W*$"  # Nobody is named as saying it.
)
# A live blog's summary is one of its posts, and often not the one in its headline.
_LIVE_BLOG = re.compile(r"(?i:\b(?:live|latest)(?: updates| news| blog)?):|[–—-] (?:\w+ ){0,2}(?:live|as it happened)$")
# What was so before the news would be read as the news.
_MONTH = r"(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_BACKGROUND = re.compile(
    r"(?:Recently|Previously|Back in|Earlier this|Last (?:week|month|year)|(?:\w+ ){2,4}ago|For (?:years|decades)"
    r"|In (?:early |late )?\d{4}(?=,))\b"
)
_LOOKS_BACK = re.compile(
    r"\b(?:previously|originally|(?:has|have) long|[Ff]or (?:\w+ )?(?:years|decades)|earlier this year|years ago"
    rf"|first (?:\w+ed|began)|[Bb]ack in)\b|^(?:\S+ ){{1,6}}had \w+(?:ed|en)\b|^In {_MONTH}|^When (?:\S+ ){{1,5}}\w+ed "
    rf"|\b(?:announced|launched|introduced|released|unveiled|promised)\b[^,.]* in (?:{_MONTH}|\d{{4}},)"
)
_WHOLE_NAME = re.compile(r"\b([A-Z][a-z]+) ([A-Z][a-z][\w-]+)\b(?! [A-Z])")
_NAMES_NOBODY = re.compile(r"(?:In|On|At|With|Based|After|Before|By|During|From)\b[^,]*, (?:he|she|they)\b")
_LEANS_BACK = re.compile(
    r"\W*(?:It|Its|This|That|These|Those|They|Their|He|His|She|Her|Such|Both|Each|But|And|Or|So|Yet|Also|Then|Still"
    r"|However|Elsewhere|Instead|Meanwhile|Moreover|Furthermore|Additionally|Plus|Thus|Hence|Therefore|Nevertheless"
    r"|Otherwise|Another|Others?|In addition|In fact|For (?:example|instance)|As a result|In (?:that|the same)"
    r"|The (?:former|latter|news c[ao]mes?)|To (?:be clear|that end))\b|(?:\S+ ){0,8}[Tt]he (?:pair|two|article)\b"
    r"|(?:\S+ ){1,5}also\b|(?:\S+ ){0,6}(?:these|those|them|such(?! as))\b"
    r"|(?:\S+ ){1,8}this(?! (?:week|month|year|weekend|morning|summer|winter))\b"
)
# These only tie an author's claim to the sentences before it, which the card does not show.
_LEAD_IN = re.compile(
    r"^(?:(?:in (?:this|our|the present) (?:paper|work|study|article|regard)|here(?:in)?|towards? this end"
    r"|to (?:this|that) end|(?:in order )?to \w+(?: with)? (?:this|these|that|the|such)"
    r"(?: (?:issue|problem|challenge|limitation|gap|goal)s?)?"
    r"|(?:more )?specifically|concretely|in (?:particular|addition|fact)|for this purpose|as (?:such|a result)|instead"
    r"|(?:first|second|third|last|final|additional)(?:ly)?|next|then|further(?:more)?|moreover|therefore|thus|hence"
    r"|however|(?:based on|motivated by|inspired by) (?:this|these)(?: \w+)?),? )+w(?=e )",
    re.I,
)
_CLAIMED = re.compile(r"\b[Ww]e (?:propose|present|introduce|show|study|develop|describe|investigate)\b")
# An author's own claim holds whatever came before it. A quoted "we" is someone else, and "we've" is a columnist.
OWN_WORK = re.compile(r"^[^“\"]*?\b(?:we|our|this (?:paper|work|study|article))\b(?![’'])", re.I)


class Sentence(NamedTuple):
    text: str
    place: int  # from 0, among all of the summary's sentences


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def stems_of(text: str) -> list[str]:
    """Returns the first five letters of each word of substance, which joins most forms of a word."""
    return [word.removesuffix("s")[:5] for word in words_of(text) if word not in FUNCTION_WORDS]


def split_sentences(summary: str) -> list[str]:
    """Returns the summary's sentences, without a last one that was cut short."""
    text = _DATELINE.sub("", _SPACE_BEFORE_MARK.sub("", " ".join(summary.split())))
    pieces, start = [], 0
    for stop in _STOP.finditer(text):
        piece = text[start : stop.end()].strip()
        abbreviated = _ABBREVIATION.search(piece[-12:]) and not _STARTS_SENTENCE.match(text, stop.end())
        if not abbreviated:
            pieces.append(piece)
            start = stop.end()
    pieces.append(text[start:])
    sentences = [part for piece in pieces for part in _LOST_BREAK.split(piece) if part]
    if sentences and not _ENDED.search(sentences[-1]) and not _is_standfirst(sentences):
        sentences.pop()
    return sentences[:MOST_SENTENCES]


def is_abstract(sentences: list[str], of_a_paper: bool) -> bool:
    """A journal's feed may give a paper only a line of citation, and an abstract may come from any host."""
    own, long = [each for each in sentences if OWN_WORK.search(each)], len(sentences) >= FEWEST_IN_AN_ABSTRACT
    return (long or bool(own)) if of_a_paper else (long and any(map(_CLAIMED.search, own)))


def opening_of(sentences: list[str]) -> list[str]:
    ends = accumulate(map(len, sentences))
    return [sentence for sentence, end in zip(sentences, ends, strict=True) if end <= OPENING]


def candidates(headline: str, sentences: list[str], abstract: bool = False) -> list[Sentence]:
    """Returns the sentences that are whole prose, need no earlier one, and say more than the headline."""
    known = set(stems_of(headline))
    return [
        Sentence(_LEAD_IN.sub("W", text), place)
        for place, text in enumerate(sentences)
        if SHORTEST <= len(text) <= LONGEST
        and _is_whole(text)
        and not (headline.endswith("…") and text.startswith(headline[:-1]))
        and not _NO_PROSE.search(text)
        and not any(each.startswith("| ") for each in sentences[place : place + 2])  # a caption | its credit
        and _stands_alone(text, place, sentences, known)
        and (abstract or (place == 0 and not _LIVE_BLOG.search(headline)) or _is_on_topic(text, known))
        and not _runs_on(text, place, sentences)
        and _adds_enough(text, known)
    ]


def _stands_alone(text: str, place: int, sentences: list[str], headline: set[str]) -> bool:
    if TEASES.match(text) or _NAMES_NOBODY.match(text):
        return False
    if OWN_WORK.search(text):
        return True
    if place == 0:
        return not (_BACKGROUND.match(text) or text.startswith(("However", "Elsewhere", "Meanwhile")))
    if _LOOKS_BACK.search(text) or _has_a_bare_surname(text, " ".join(sentences[:place]), headline):
        return False
    return not (_BACKGROUND.match(text) or _LEANS_BACK.match(text))


def _is_on_topic(text: str, headline: set[str]) -> bool:
    """A report's later sentence with hardly any of the headline's words is about what only earlier ones introduced."""
    return len(headline.intersection(stems_of(text))) >= min(2, len(headline))


def _has_a_bare_surname(text: str, earlier: str, headline: set[str]) -> bool:
    """Only an earlier sentence, which gave the whole name, says who that is."""
    return any(
        re.search(rf"(?:^|[a-z,] ){surname}\b(?! [A-Z])", text) and f"{first} {surname}" not in text
        for first, surname in _WHOLE_NAME.findall(earlier)
        if first.lower() not in FUNCTION_WORDS and not headline.intersection(stems_of(surname))
    )


def seams(text: str) -> int:
    """Counts the capitals that follow a word which could have ended a line."""
    return sum(word not in _MID_LINE for word in _BEFORE_CAPITAL.findall(text))


def _runs_on(text: str, place: int, sentences: list[str]) -> bool:
    """Tells whether a standfirst or a list may have run into the text, at a break too faint to split at."""
    if _CLAIMED.search(text):
        return False
    if _FAINT_BREAK.search(text) or any(word not in _MID_LINE for word in _BEFORE_OPENER.findall(text)):
        return True
    has_more = len(sentences) > 1
    if not _ENDED.search(text):
        return seams(text) > 2 or bool(has_more and seams(text[SHORTEST:]))
    if place > 0:
        return False
    if len(text) > (140 if has_more else 280) and seams(text[SHORTEST_STANDFIRST:]):
        return True
    # A name can hide the seam. Then the length of the summary gives it away, or that things are said twice.
    return any(
        has_more or len(set(stems_of(text[: seam.end()])).intersection(stems_of(text[seam.end() :]))) >= SAID_TWICE
        for seam in _BEFORE_ANY_CAPITAL.finditer(text, SHORTEST_STANDFIRST, len(text) - SHORTEST_OPENING)
        if seam[1] not in _MID_LINE
    )


def _adds_enough(text: str, headline: set[str]) -> bool:
    own = set(stems_of(text))
    if OWN_WORK.search(text):
        return len(own - headline) >= FEWEST_NEW_IN_A_CLAIM
    retold = len(own & headline) >= RETOLD * len(headline)
    return len(own - headline) >= (FEWEST_NEW_IN_A_RETELLING if retold else FEWEST_NEW_WORDS)


def _is_standfirst(sentences: list[str]) -> bool:
    """Some publishers write one short line with no full stop."""
    return len(sentences) == 1 and len(sentences[0]) <= LONGEST_STANDFIRST


def _is_whole(text: str) -> bool:
    if not _ENDED.search(text):
        last = text.split()[-1]
        if last in FUNCTION_WORDS or not (last[-1].isalnum() or last[-1] in "%’”'\")"):
            return False
    paired = text.count("“") == text.count("”") and text.count("(") == text.count(")") and text.count('"') % 2 == 0
    words = text.split()
    is_table = sum(word[0].isdigit() for word in words[:12]) > 3
    return paired and not is_table and not words[0].islower()
