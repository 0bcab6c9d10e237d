import numpy as np
import pytest
import torch

from models.nn.lstm import Dropouts, Lstm, LstmShape
from models.nn.packing import pack, unpack
from models.nn.vocabulary import END, Vocabulary


def tiny(dropouts=None, **shape):
    torch.manual_seed(0)
    return Lstm(Vocabulary("abcde"), LstmShape(4, 6, **shape), dropouts).eval()


def test_padding_does_not_change_what_is_read():
    lstm = tiny(layers=2)
    texts = [lstm.vocabulary.encode(text) for text in ("a b c d e", "b", "")]
    alone = torch.cat([lstm.read(lstm.pad([text])) for text in texts])
    assert alone.shape == (3, lstm.features)
    torch.testing.assert_close(lstm.read(lstm.pad(texts)), alone)


def test_truncation_stops_the_gradient_but_not_the_state():
    ids = torch.tensor([[3, 4, 5, 6]])
    whole, truncated = tiny(), tiny(backpropagation=2)
    torch.testing.assert_close(whole(ids)[0], truncated(ids)[0])
    for lstm, reached in ((whole, [3, 4, 5, 6]), (truncated, [5, 6])):
        lstm(ids)[0][:, -1].sum().backward()
        assert lstm.embeddings.weight.grad.any(1).nonzero().flatten().tolist() == reached


def test_word_dropout_hides_whole_words_in_training_only():
    lstm, first, second = tiny(Dropouts(1, 0, 0, 0)), torch.tensor([[3, 4]]), torch.tensor([[5, 6]])
    assert not torch.equal(lstm(first)[0], lstm(second)[0])
    assert torch.equal(lstm.train()(first)[0], lstm(second)[0])


def test_prediction_counts_real_tokens_only():
    lstm = tiny()
    twice = [np.array([END, 3, 4, END, 3, 4, END]), np.array([END, 5, END, 5, END])]
    chances, targets = lstm.predict(twice)
    assert targets.tolist() == [3, 4, END, 3, 4, END, 5, END, 5, END]
    assert chances.exp().sum(1).tolist() == pytest.approx([1] * 10)
    assert lstm.predict(twice, second_half=True)[1].tolist() == [3, 4, END, 5, END]


@pytest.mark.parametrize(("size", "tolerance"), [(5, 1e-6), (5000, 0.01)])
def test_the_sampled_loss_estimates_the_whole_one(size, tolerance):
    torch.manual_seed(0)
    lstm = Lstm(Vocabulary(map(str, range(size))), LstmShape(4, 6)).eval()
    lstm.token_bias.data.normal_()
    texts = [np.array([END, 3, 4, 7, END]), np.array([END, 5, END])]
    whole = torch.nn.functional.nll_loss(*lstm.predict(texts))
    assert lstm.sampled_loss(texts).item() == pytest.approx(whole.item(), rel=tolerance)


def test_settings_and_packed_weights_rebuild_it():
    lstm, ids = tiny(layers=2), torch.tensor([[3, 4, 5]])
    packed = pack(lstm.state_dict())
    rebuilt = Lstm.from_settings(lstm.settings()).eval()
    rebuilt.load_state_dict(unpack(packed))
    assert packed["embeddings.weight"].dtype == torch.int8
    torch.testing.assert_close(rebuilt.read(ids), lstm.read(ids), atol=0.005, rtol=0)
