"""Names what the reader says of a story. This module is free of torch."""

KINDS = ("news", "opinion", "how-to", "promotion", "filler")
JUNK_KINDS = ("promotion", "filler")
BEATS = ("business", "technology", "security", "science", "world", "leisure")

# A vector has two parts: what a story says, and whom it would interest. The second has this share of a cosine.
MEANING_WIDTH, SUBJECT_WIDTH = 288, 96
SUBJECT_SHARE = 0.08

# A profile is the chance of each kind, followed by the chance of each beat.
PLAIN_PROFILE = (1.0, *[0.0] * (len(KINDS) - 1), *[1 / len(BEATS)] * len(BEATS))

LEVELS = 9  # Stories are graded from 0 to this; each three levels above 0 make one grade.
LEVEL_OF_GRADE = (0.0, 1.8, 4.6, 7.5)  # the mean level of the training stories within each grade

# Significance runs from 0 to 1. A story that cannot be read, as in another language, gets the usual figure.
USUAL_SIGNIFICANCE = 0.28
SOLID_NEWS = 0.42
MAJOR_NEWS = 0.62


def size_of(significance: float) -> str:
    if significance >= MAJOR_NEWS:
        return "major news"
    return "solid news" if significance >= SOLID_NEWS else "minor news"
