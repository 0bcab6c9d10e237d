import pytest
import torch

from models.reader.labels import KINDS, MAJOR_NEWS, SOLID_NEWS
from models.reader.reader import load_reader
from models.versions import SHIPPED_FOLDER


@pytest.fixture(scope="module")
def reader():
    return load_reader(SHIPPED_FOLDER / "significance.safetensors")


def test_significance_follows_consequence_whatever_the_names(reader):
    major, minor, junk = reader.read(
        [
            ("Veltrano Bank collapses, forcing a $90 billion government rescue", ""),
            ("Veltrano Bank refreshes the icons in its mobile app", ""),
            ("Get $50 off with this Veltrano promo code", ""),
        ]
    ).significance.tolist()
    assert major >= MAJOR_NEWS and junk < minor < SOLID_NEWS


def test_a_summary_tells_what_a_vague_headline_does_not(reader):
    summary = "The carmaker filed for bankruptcy on Monday, and will close all twelve plants with 80,000 jobs lost."
    bare, whole = reader.read([("End of the road", ""), ("End of the road", summary)]).significance
    assert whole > bare + 0.2


@pytest.mark.parametrize(
    ("headline", "kind"),
    [
        ("Port workers end their strike after a 12% pay offer", "news"),
        ("Opinion: We were wrong to trust the planners, and I should know", "opinion"),
        ("How to move your photos to a new laptop in five steps", "how-to"),
        ("This cordless drill is 45% off, its lowest price of the year", "promotion"),
        ("Crossword clues and answers for Tuesday, June 9", "filler"),
    ],
)
def test_each_kind_is_told(reader, headline, kind):
    assert KINDS[reader.read([(headline, "")]).profiles[0, : len(KINDS)].argmax()] == kind


def test_a_reading_does_not_depend_on_its_batch_or_on_an_endless_summary(reader):
    text = ("Rail strike ends", "Drivers accepted a new offer. " * 40)
    alone = reader.read([text])
    together = reader.read([("Other news", ""), (text[0], text[1] * 500), ("", "")])
    assert torch.allclose(alone.vectors[0], together.vectors[1], atol=0.001)
    assert together.significance.isfinite().all()


@pytest.mark.parametrize(
    ("opening", "read_further"),
    [
        ("We study a long-standing problem, and our experiments show that earlier methods are not enough. ", True),
        (
            "The minister resigned on Monday after a vote in parliament, and the opposition called for an election. ",
            False,
        ),
    ],
)
def test_only_a_long_abstract_is_read_past_its_opening(reader, opening, read_further):
    start = (opening * 4)[:380]
    later = "The ribosome translates messenger RNA into proteins, which then fold inside the cell. " * 4
    whole, short, cut, subject = reader.read(
        [
            ("A second look", start + later),
            ("A second look", (start + later)[:600]),
            ("A second look", start),
            ("How ribosomes make proteins", ""),
        ]
    ).vectors
    assert torch.allclose(short, cut, atol=0.001)
    assert whole.norm() == pytest.approx(1, abs=0.001)
    assert (whole - cut) @ subject > 0.1 if read_further else torch.allclose(whole, cut, atol=0.001)
