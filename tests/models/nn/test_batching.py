import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from models.nn.batching import equal_length_batches, padded, similar_length_rows


def test_rows_are_padded_on_the_right_and_to_one_column_at_least():
    assert padded([[7], np.array([8, 9]), []]).tolist() == [[7, 0], [8, 9], [0, 0]]
    assert padded([[], []]).tolist() == [[0], [0]]
    assert padded([]).shape == (0, 1)


@given(st.lists(st.integers(1, 30)), st.booleans())
def test_similar_batches_hold_every_row_once_and_keep_their_limits(lengths, shuffle):
    batches = similar_length_rows(lengths, 4, 25, shuffle)
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) == 1 or (len(batch) <= 4 and len(batch) * max(lengths[row] for row in batch) <= 25)


@given(st.lists(st.lists(st.integers(1, 9), max_size=4)))
def test_equal_batches_hold_every_text_once_and_unpadded(texts):
    found = [pair for rows, ids in equal_length_batches(texts, 6) for pair in zip(rows, ids.tolist(), strict=True)]
    assert sorted(found) == list(enumerate(texts))
