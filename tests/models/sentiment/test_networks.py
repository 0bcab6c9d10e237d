import pytest
import torch

from models.errors import UserError
from models.sentiment.model import SentimentModel, load_sentiment_model
from models.sentiment.networks import load_network, save_network
from models.sentiment.train import logits_of
from models.storage import save_model
from models.versions import SHIPPED_FOLDER
from tests.support.sentiment import tiny_network

READINGS = ["Acme | « Acme » soars", "| a longer text, which the first is padded to match"]


@pytest.mark.parametrize("compact", [False, True])
def test_a_saved_network_answers_as_before(tmp_path, compact):
    network = tiny_network()
    network.threshold = 0.4
    save_network(network, tmp_path / "model", compact)
    loaded, tokens = load_network(tmp_path / "model"), network.encode(READINGS)
    assert torch.allclose(logits_of(loaded, tokens), logits_of(network, tokens), atol=0.02)
    assert loaded.threshold == 0.4


def test_the_shipped_model_serves_from_its_bytes_with_the_same_answers():
    whole, served = (load_network(SHIPPED_FOLDER / "sentiment.safetensors", serving=each) for each in (False, True))
    tokens = whole.encode(READINGS)
    assert torch.allclose(logits_of(served, tokens), logits_of(whole, tokens), atol=0.01)
    sizes = [sum(weights.nbytes for weights in network.parameters()) for network in (served, whole)]
    assert sizes[0] < sizes[1] / 4


def test_serving_without_padding_equals_training_with_it():
    network = tiny_network()
    served, _ = SentimentModel(network, "").read([("Acme soars", "Acme"), (READINGS[1][2:], "")])
    assert torch.allclose(served, logits_of(network, network.encode(READINGS)), atol=1e-4)


def test_identity_follows_the_weights(tmp_path):
    for name, seed in (("a", 0), ("copy", 0), ("other", 1)):
        save_network(tiny_network(seed), tmp_path / name)
    a, copy, other = (load_sentiment_model(tmp_path / name).identity for name in ("a", "copy", "other"))
    assert a == copy != other


def test_another_encoder_is_refused(tmp_path):
    network = tiny_network()
    network.encoder.base_identity = "another"
    save_network(network, tmp_path / "model")
    with pytest.raises(UserError, match="NEWSDESK_ENCODER"):
        load_sentiment_model(tmp_path / "model")


def test_another_tasks_model_is_refused(tmp_path):
    save_model(tmp_path / "model", {"weight": torch.ones(1)}, {})
    with pytest.raises(UserError, match="not a sentiment model"):
        load_sentiment_model(tmp_path / "model")
