import pytest

from core.inference.drafts import rank_file
from core.inference.serving import Models
from core.tables.table import write_table
from tests.support.topics import NOW


@pytest.mark.parametrize(
    "byline", ["Bo Lind, Ada King", "Bo Lind and ADA KING", "Lind, Bo; Ada M. King", "Ada King|Bo"]
)
def test_rank_learns_from_a_column_of_authors(tmp_path, byline):
    votes, file = tmp_path / "votes.csv", tmp_path / "new.csv"
    votes.write_bytes(write_table(["headline", "authors", "vote"], [["Tides of the North Sea", "Ada King", 1]]))
    file.write_bytes(
        write_table(["headline", "authors"], [["A new sorting network", name] for name in (byline, "Ada")])
    )

    theirs, other = rank_file(Models(tmp_path), votes, file, NOW)

    assert len(theirs.story.authors) == 2
    assert theirs.score > other.score + 0.02
