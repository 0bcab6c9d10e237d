"""Reads companies as people type them after `watch`: `Intel INTC`, `Alphabet/Google`, `Target, Shell and Visa`."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from core.domain.company import Company
from models.errors import UserError
from models.sentiment.reading import without_legal_form

LONGEST_NAME = 60
MOST_PHRASES = 20
EXAMPLE = "Write it like: Intel ticker: INTC also: Intel Foundry, Mobileye ignore: senate intel"

_OPTIONS = {
    **dict.fromkeys(("ticker", "tickers", "symbol", "symbols"), "tickers"),
    **dict.fromkeys(("also", "aka", "a.k.a.", "alias", "aliases", "also known as"), "other_names"),
    **dict.fromkeys(("ignore", "ignoring", "except", "exclude", "excluding", "but not"), "ignored"),
}
# A quotation or a bracket is passed over whole, so that nothing splits it.
_SKIP = r"""(?:["“][^"“”]*["”]|\([^()]*\))(*SKIP)(*FAIL)|"""
_OPTION = regex.compile(
    _SKIP + r"(?:^|[\s,;]+)(?:--|—)?(\L<words>)(?:\s*[:=]\s*|\s+|$)", regex.IGNORECASE, words=list(_OPTIONS)
)
_COMMA = regex.compile(_SKIP + r"""\s*[,;]\s*(?:and\s+)?|(?<=["”'’])\s+(?=["“'‘])""")
_AND = regex.compile(_SKIP + r" and |(?<=\)) & ", regex.IGNORECASE)
# A slash between short words or numbers belongs to the name, as in "Novo Nordisk A/S" and "24/7".
_SLASH = regex.compile(_SKIP + r"\b\w{1,2}/\w{1,2}\b(*SKIP)(*FAIL)|\s*[/|]\s*")
_QUOTED = regex.compile(r"""["“](.*)["”]|['‘](.+)['’]""")
_BRACKETS = regex.compile(r"""["“][^"“”]*["”](*SKIP)(*FAIL)|\s*[(\[]([^()\[\]]+)[)\]]""")
_EXCHANGE = r"(?:[A-Za-z]{2,8} ?: ?)"
_SYMBOL = r"(?:[A-Z]{1,5}|\d{4,6}(?=\.))(?:[.-][A-Z]{1,2})?"
_TICKER = regex.compile(rf"{_EXCHANGE}?\$?({_SYMBOL})|\$([A-Za-z][\w.]{{0,7}})")
_MARKED_TICKER = regex.compile(
    rf"(?:^|\s+)(?:\$([A-Za-z][\w.]{{0,7}})|(?:NYSE|NASDAQ|Nasdaq|LSE|TSX) ?: ?({_SYMBOL}))(?!\S)"
)

_LEGAL_FORMS = {"inc", "corp", "corporation", "co", "ltd", "plc", "llc", "lp", "ag", "sa", "nv", "se", "ab", "asa"}
_LEGAL_FORMS |= {"gmbh", "spa", "oyj", "kk", "bv"}
# These end a name far more often than they are its ticker.
_NAME_ENDINGS = _LEGAL_FORMS | {
    "ai",
    "us",
    "usa",
    "uk",
    "eu",
    "tv",
    "fc",
    "hq",
    "it",
    "etf",
    "reit",
    "ii",
    "iii",
    "a/s",
}
# These pairs of words are one company, though "and" otherwise joins two.
_PAIRS = {
    ("abercrombie", "fitch"), ("bang", "olufsen"), ("barnes", "noble"), ("bath", "beyond"), ("bath", "body"),
    ("ben", "jerry"), ("black", "decker"), ("church", "dwight"), ("dave", "buster"), ("dolce", "gabbana"),
    ("dun", "bradstreet"), ("ernst", "young"), ("gas", "electric"), ("johnson", "johnson"), ("legal", "general"),
    ("marks", "spencer"), ("marsh", "mclennan"), ("pratt", "whitney"), ("procter", "gamble"), ("smith", "nephew"),
    ("smith", "wesson"), ("standard", "poor"), ("tate", "lyle"),
}  # fmt: skip


def parse_companies(text: str, watched: Sequence[Company]) -> list[Company]:
    """Reads one company or several. For one that is watched already, only what is given changes."""
    names, *rest = _OPTION.split(text)
    options: dict[str, str] = {}
    for word, value in zip(rest[::2], rest[1::2], strict=True):
        field = _OPTIONS[word.casefold()]
        options[field] = f"{options.get(field, '')},{value}"

    typed = [_read_company(name) for name in split_companies(names, watched)]
    if not typed:
        raise UserError(f"Name the company first. {EXAMPLE}")
    if options and len(typed) > 1:
        raise UserError(f"A ticker, other names and ignored phrases belong to one company at a time. {EXAMPLE}")

    companies: list[Company] = []
    for given in typed:
        company = _with_options(_merged(given, watched), options)
        if company.named_in(company.name) is None:
            raise UserError(f"Ignoring that would hide every story on {company.name}. Give a longer phrase.")
        if not any(earlier.answers_to(company.name) for earlier in companies):
            companies.append(company)
    return companies


def split_companies(text: str, watched: Sequence[Company]) -> list[str]:
    """Splits at commas and "and". A legal form or the company's own ticker after a comma stays with it."""
    if any(company.answers_to(text) for company in watched):
        return [text]
    names: list[str] = []
    for item in filter(None, _COMMA.split(text.strip(" ,;"))):
        first_word = item.split()[0]
        if names and _plain(first_word) in _LEGAL_FORMS and (first_word == item or first_word.endswith(".")):
            names[-1] += f" {item}"
        elif names and item.isupper() and _abbreviates(item.lstrip("$"), names[-1]):
            names[-1] += f" ${item.lstrip('$')}"
        elif any(company.answers_to(item) for company in watched):
            names.append(item)
        elif _is_row_of_tickers(item.split()):
            names += item.split()
        else:
            names += _split_at_and(item)
    return names


def _is_row_of_tickers(words: Sequence[str]) -> bool:
    """Tells "AMD NVDA" from "BEST BUY" by a word that cannot be pronounced, and from "TSMC TSM" by the initials."""
    if all(word.startswith("$") for word in words):
        return True
    are_symbols = all(regex.fullmatch("[A-Z]{2,5}", word) and _plain(word) not in _NAME_ENDINGS for word in words)
    is_no_word = any(len(word) == 4 and regex.search("[^AEIOUY]{3}", word) for word in words[1:])
    return are_symbols and is_no_word and len({word[0] for word in words}) > 1


def _split_at_and(item: str) -> list[str]:
    first, *others = [part.strip() for part in _AND.split(item) if part.strip()] or [item]
    names = [first]
    for name in others:
        before = _plain(names[-1].split()[-1])
        after = regex.sub(r"['’]s$", "", _plain(name.split()[0]))
        if (before, after) in _PAIRS or after in ("co", "company", "sons", "partners"):
            names[-1] += f" and {name}"
        else:
            names.append(name)
    return names


def _read_company(text: str) -> Company:
    """Reads a name with the tickers and other names that stand beside it."""
    tickers: list[str] = []
    other_names: list[str] = []
    if (outside := _BRACKETS.sub("", text).strip()) and outside != text:
        for inside in _BRACKETS.findall(text):
            for part in _phrases(regex.sub(r"(?i)^(?:ticker|aka|formerly)\b[:\s]*", "", inside).replace("/", ",")):
                if match := _TICKER.fullmatch(part):
                    tickers.append(match[1] or match[2])
                else:
                    other_names.append(part)
        text = outside
    if not _QUOTED.fullmatch(text) and (unmarked := _MARKED_TICKER.sub("", text).strip()):
        tickers += [cashtag or listed for cashtag, listed in _MARKED_TICKER.findall(text)]
        text = unmarked

    name, *aliases = [part for part in _SLASH.split(text) if part] or [""]
    name, trailing = _without_trailing_tickers(name)
    if aliases:
        aliases[-1], after_alias = _without_trailing_tickers(aliases[-1])
        trailing += after_alias
    names = _checked([_bare_name(each) for each in (name, *aliases, *other_names)])
    if not regex.search(r"\w", names[0]):
        raise UserError(f"Name the company first. {EXAMPLE}")
    return Company(names[0], _tickers([*trailing, *tickers]), tuple(filter(None, names[1:])))


def _without_trailing_tickers(text: str) -> tuple[str, list[str]]:
    words = text.split()
    tickers: list[str] = []
    while len(words) > 1 and _is_ticker(words[-1], " ".join(words[:-1])):
        tickers.insert(0, words.pop())
    return " ".join(words).rstrip(" :–—-") if tickers else text, tickers


def _is_ticker(word: str, name: str) -> bool:
    if _plain(word) in _NAME_ENDINGS or name.endswith(("&", " and", " of")) or name.count('"') % 2:
        return False
    if not regex.fullmatch(_SYMBOL, word):
        return word.islower() and _abbreviates(word, name)
    if name.isupper():  # With everything in capitals, as in WELLS FARGO, they tell nothing.
        return " " not in name and (word[0] == name[0] or len(word) == 1)
    return True


def _abbreviates(word: str, name: str) -> bool:
    """Says whether a word looks like that company's ticker, as TSLA does for Tesla, and AMZN does not for Apple."""
    word, name = word.lower(), name.lower()
    if not regex.fullmatch("[a-z]{4,5}", word) or not name.startswith(word[0]) or word in _NAME_ENDINGS:
        return False
    foreign_letters = set(word) - set(name)
    return not foreign_letters or (len(foreign_letters) == 1 and not regex.search("[aeiouy]", word[1:]))


def _bare_name(name: str) -> str:
    """Drops a legal form, as headlines do. Quotation marks keep it, and so does "News", which would match too much."""
    name = name.strip()
    if _QUOTED.fullmatch(name):
        return _unquoted(name)
    name = name.strip('`"“” ')
    short = without_legal_form(name)
    return name if short in (name.rstrip("."), "News", "news") else short


def _merged(given: Company, watched: Sequence[Company]) -> Company:
    names = (given.name, *given.other_names)
    known = next((company for name in names for company in watched if company.answers_to(name)), None)
    if known is None:
        return given
    new_names = [name for name in names if not known.answers_to(name)]
    return replace(
        known, tickers=given.tickers or known.tickers, other_names=_checked([*known.other_names, *new_names])
    )


def _with_options(company: Company, options: dict[str, str]) -> Company:
    if "tickers" in options:
        symbols = regex.split(r"[\s,;/&]+|\band\b", regex.sub(_EXCHANGE, "", options["tickers"]))
        company = replace(company, tickers=_tickers(symbols))
    if "other_names" in options:
        company = replace(company, other_names=_phrases(options["other_names"]))
    if "ignored" in options:
        company = replace(company, ignored=_phrases(options["ignored"]))
    return company


def _tickers(symbols: Sequence[str]) -> tuple[str, ...]:
    stripped = (symbol.strip("$\"“”'‘’`()").upper() for symbol in symbols)
    return _checked(list(dict.fromkeys(filter(None, stripped))))


def _phrases(text: str) -> tuple[str, ...]:
    return _checked([phrase for part in _COMMA.split(text) if (phrase := _unquoted(part))])


def _unquoted(text: str) -> str:
    match = _QUOTED.fullmatch(text.strip())
    return ("".join(match.groups(default="")) if match else text).strip(' "“”`')


def _checked(phrases: Sequence[str]) -> tuple[str, ...]:
    if len(phrases) > MOST_PHRASES or any(len(phrase) > LONGEST_NAME for phrase in phrases):
        raise UserError(f"Give at most {MOST_PHRASES} names or phrases, of up to {LONGEST_NAME} characters each.")
    return tuple(phrases)


def _plain(word: str) -> str:
    return word.lower().replace(".", "")
