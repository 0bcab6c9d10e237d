import bz2
import csv
import gzip
import io
import lzma
import os
import threading
import tracemalloc
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.tables import text_file
from core.tables.table import read_table, table_columns, write_table
from models.errors import UserError

ROWS = [
    {"headline": "Café owners’ “fury”, explained", "url": "https://a.example/1"},
    {"headline": 'The "best" editor; a review', "url": ""},
]


def saved(delimiter=",", header=("headline", "url"), **style):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", **style).writerows([header, *(r.values() for r in ROWS)])
    return text.getvalue()


def read(content, required=("headline",), optional=("url",)):
    Path("in.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_table("in.csv", required, optional))


CLEAN = saved()
SAME_TABLE = {
    "clean": CLEAN,
    "semicolons": saved(";"),
    "tabs": saved("\t"),
    "pipes": saved("|"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "aliases in another case": saved(header=(" TITLE ", "Link")),
    "sep line": "sep=;\n" + saved(";"),
    "title above": "Headlines, March\n\n" + CLEAN,
    "title that names a column": "Headline\n" + CLEAN,
    "export details above": "Title,Weekly export\nRows,2\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n ,\n  \n"),
    "separator after every line": CLEAN.replace("\n", ",\n"),
    "separator after rows only": CLEAN.replace("\n", ",\n").replace("url,", "url"),
    "space after separators": CLEAN.replace('",', '", '),
    "code fence": f"```csv\n{CLEAN}```\n",
    "two files joined": CLEAN.replace("/1\n", "/1\n\ufeffheadline,url\n"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "separate accents, no-break spaces": CLEAN.replace("é ", "e\u0301\xa0"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    **{module.__name__: module.compress(CLEAN.encode()) for module in (gzip, lzma, bz2)},
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_way_of_saving_gives_the_same_rows(form):
    assert read(SAME_TABLE[form]) == ROWS


@pytest.mark.parametrize(
    ("encoding", "headline"),
    [
        ("cp1250", "Vláda schválila zvýšenie dôchodkov, ľudia čakajú viac"),
        ("cp1251", "Центральный банк снова повысил ключевую ставку"),
        ("gbk", "中央银行今天宣布再次提高基准利率"),
        ("utf-8", "🚀🚀 $TSLA ¯\\_(ツ)_/¯"),
    ],
)
def test_other_countries_encodings(encoding, headline):
    plain = "The bank holds its rates\n" * 300
    assert read(f"headline\n{plain}{headline}\n".encode(encoding))[-1]["headline"] == headline


@pytest.mark.parametrize("plain_rows", [0, 300])
@pytest.mark.parametrize("encoding", ["cp1252", "cp1250", "cp1257", "mac-roman"])
def test_a_file_with_few_accents_is_read_rightly_or_refused(encoding, plain_rows):
    headlines = ["Škoda recalls 9,000 cars", "Oil at £50", "Wałęsa speaks", "Nestlé’s new chief", "Øresund link shut"]
    for headline in headlines:
        text = "headline\n" + "The bank holds its rates\n" * plain_rows + headline
        try:
            assert read(text.encode(encoding))[-1]["headline"] == headline
        except UserError as error:
            assert "Save the file as CSV UTF-8" in str(error)
        except UnicodeEncodeError:
            continue


def test_a_byte_that_two_code_pages_read_equally_well_is_refused():
    with pytest.raises(UserError, match=r"could be .* or .* text\. Save the file as CSV UTF-8"):
        read("headline\nOil at £50\n".encode("cp1252"))


def test_one_column_keeps_unquoted_separators_and_quotation_marks():
    rows = read('headline\nUp, up; away\tnow\n"Nope", says the bank\n"Quoted, whole"\nA 27" screen\nTitle\n')
    expected = ["Up, up; away\tnow", '"Nope", says the bank', "Quoted, whole", 'A 27" screen', "Title"]
    assert rows == [{"headline": headline, "url": ""} for headline in expected]


def test_tab_separated_text_may_open_with_a_quotation():
    assert read('headline\turl\n"Nope" says the bank\tx\n') == [{"headline": '"Nope" says the bank', "url": "x"}]


def test_lines_are_counted_through_titles_gaps_and_long_cells():
    rows = read('Export\nheadline,url\n"two\nlines",a\n\nnext,b\n')
    assert [(row.line, row["headline"]) for row in rows] == [(3, "two\nlines"), (6, "next")]


def test_a_name_beats_an_alias_and_one_cell_serves_one_column():
    assert read("title,headline\nalias,own\n")[0]["headline"] == "own"
    rows = read("Total Votes,title\n3,x\n", ["title"], ["text", "votes|TotalVotes"])
    assert rows == [{"title": "x", "text": "", "votes": "3"}]
    assert table_columns("in.csv", ["headline", "url"]) == {"headline"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "in.csv is empty"),
        ("name,url\nx,y\n", "no headline column: line 1 reads 'name,url'"),
        ("Just a story\nAnd another\n", "no headline column: line 1 reads 'Just a story'"),
        ("headline,Headline\na,b\n", "line 1: two columns are named"),
        (
            "headline,url\na,b\nUp, up,https://a.example\n",
            "line 3: .* is 3, where the header has 2. Put text that holds a ','",
        ),
        ("headline,url\na,b\nUp, up,\n", "line 3: .* is 3"),
        ("headline,url,\nUp, up,https://a.example\n", "line 2: .* is 3"),
        ("headline,url\na,b\nc;d\n", "line 3: .* is 1"),
        ('headline,url\n"open,a\nnext,b\n', "line 2: a quotation mark is never closed"),
        ('headline,url\n"open,a\n"next, too",b\n', "line 2: a quotation mark is never closed"),
        ('headline,url\nA 27" screen,a\n"open,b\nA 32" screen,c\n', "line 3: a quotation mark is never closed"),
        ('headline,url\n"open,a\nnext,b\nScreens of 27",c\n', "line 2: a quotation mark is never closed"),
        ('headline\nfine\n"cut sho', "line 3: a quotation mark is never closed"),
        (b"PK\x03\x04 workbook", "Save the sheet as CSV"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "Save the file as CSV UTF-8"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged or cut short"),
        (lzma.compress(CLEAN.encode())[:-30], "damaged or cut short"),
    ],
)
def test_faults_name_their_place_and_cause(content, message):
    with pytest.raises(UserError, match=message):
        read(content)


@pytest.mark.parametrize(("path", "cause"), [("absent.csv", "No such file"), (".", "Is a directory")])
def test_unreadable_paths(path, cause):
    with pytest.raises(UserError, match=cause):
        list(read_table(path, ["headline"]))


def test_an_encoding_that_changes_beyond_the_sample_is_refused_at_its_line(monkeypatch):
    monkeypatch.setattr(text_file, "_SAMPLE_BYTES", 100)
    plain = b"headline\n" + b"plain\n" * 3000
    assert read(plain + "café".encode())[-1]["headline"] == "café"
    with pytest.raises(UserError, match="line 3002: not utf-8"):
        read(plain + "café au lait".encode("cp1252"))


def test_a_huge_cell_is_read_and_an_endless_line_refused(monkeypatch):
    assert len(read(f'headline,url\n"{"x" * 1_000_000}",a\n')[0]["headline"]) == 1_000_000
    monkeypatch.setattr(text_file, "MAX_LINE", 1000)
    with pytest.raises(UserError, match="line 2: the line has over 1,000"):
        read("headline\n" + "x" * 2000)


def test_memory_does_not_grow_with_the_rows():
    Path("in.csv").write_text("headline,url\n" + f"{'word ' * 200},a\n" * 10_000)
    rows = read_table("in.csv", ["headline"])
    next(rows)
    tracemalloc.start()
    count = sum(1 for _ in rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 9_999
    assert peak < 200_000


def test_a_pipe_is_read_like_a_file():
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_bytes, args=[gzip.compress(CLEAN.encode())], daemon=True).start()
    assert list(read_table("pipe", ["headline"], ["url"])) == ROWS


def test_exports_hold_no_formula_under_any_separator():
    texts = ["=1+1", "+1", "-2", "@SUM(A1)", " =1", "\t=1", "a;=1+1", "a\n=1", 'a;"=1', "＝1"]
    text = write_table(["headline", "vote"], [(text, -1) for text in texts]).decode("utf-8-sig")
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row if cell != "-1"]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]


@given(st.lists(st.text("ab ,;\t\n\"'=-@é", max_size=12).map(str.strip), min_size=1, max_size=4))
def test_exports_read_back_unchanged(headlines):
    at = datetime(2024, 3, 1, 9, 30, tzinfo=UTC)
    content = write_table(["posted_at", "headline", "url", "vote"], [(at, text, None, -1) for text in headlines])
    rows = read(content, ["headline", "vote", "posted_at"])
    assert [(row["headline"], row.vote("vote"), row.date("posted_at")) for row in rows] == [
        (headline, -1, at) for headline in headlines
    ]
