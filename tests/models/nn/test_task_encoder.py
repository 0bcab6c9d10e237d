import subprocess
import sys

import pytest
import torch
from torch.nn import functional

from models.nn.batching import padded
from models.nn.encoder import Encoder, base_encoder
from models.nn.packing import LARGE_MATRIX, pack, unpack
from models.nn.task_encoder import TaskEncoder, mean_state
from models.storage import load_model, save_model
from models.versions import SHIPPED_FOLDER

TEXTS = ["Rates hold", "A much longer headline, to which the first one is padded"]


@pytest.fixture(scope="module")
def source():
    return Encoder.from_pretrained()


def test_it_starts_as_its_source_even_over_other_word_embeddings(source):
    other = Encoder(source.folder)
    other.embeddings.words.weight.mul_(0.5)
    for base in (None, other):
        copy = TaskEncoder.from_encoder(source, 6, base=base).eval()
        torch.testing.assert_close(functional.normalize(copy.embed(TEXTS)), source.embed(TEXTS), atol=1e-4, rtol=0)


def test_padding_changes_nothing(source):
    encoder = TaskEncoder.from_encoder(source, 1, slim=True).eval()
    ids = padded(encoder.tokenize(TEXTS))
    torch.testing.assert_close(mean_state(encoder(ids, ids > 0), ids > 0), encoder.embed(TEXTS), atol=1e-4, rtol=0)


def test_packing_texts_of_any_lengths_changes_nothing(source):
    encoder = TaskEncoder.from_encoder(source, 1, slim=True).eval()
    texts = [*TEXTS, "", "Prices fall", *("word " * count for count in range(100, 140, 5))]
    ids = padded(encoder.tokenize(texts))
    first, mean = encoder.first_and_mean(encoder.tokenize(texts))
    torch.testing.assert_close(first, encoder(ids, ids > 0)[:, 0], atol=1e-4, rtol=0)
    torch.testing.assert_close(mean, encoder.embed(texts), atol=1e-4, rtol=0)
    assert encoder.first_and_mean([])[1].shape == (0, encoder.width)


def test_it_is_stored_as_int8_without_the_shared_words(tmp_path):
    encoder = TaskEncoder.from_encoder(base_encoder(), 1, max_tokens=8, slim=True).eval()
    save_model(path := tmp_path / "model", pack(encoder.state_dict(), LARGE_MATRIX), encoder.settings())
    tensors, settings = load_model(path)
    loaded = TaskEncoder.from_settings(settings).eval()
    loaded.load_state_dict(unpack(tensors), assign=True)
    assert path.stat().st_size < 1.3e6
    assert functional.cosine_similarity(loaded.embed(TEXTS), encoder.embed(TEXTS)).min() > 0.999


def test_both_formats_of_int8_are_read():
    for suffix in (".scale", ":steps"):
        packed = {"w": torch.tensor([[2, -4]], dtype=torch.int8), f"w{suffix}": torch.tensor([[0.5]])}
        assert {name: tensor.tolist() for name, tensor in unpack(packed).items()} == {"w": [[1.0, -2.0]]}


def test_the_shipped_models_need_neither_the_base_encoders_layers_nor_a_training_library():
    code = """
import sys
import models.sentiment.corrections
from models.frontpage.items import Item
from models.frontpage.scorer import load_scorer
from models.nn.encoder import base_encoder
from models.sentiment.model import load_sentiment_model
from models.versions import SHIPPED_FOLDER
load_scorer(SHIPPED_FOLDER / "frontpage.safetensors").chances([Item("Rates hold")])
load_sentiment_model(SHIPPED_FOLDER / "sentiment.safetensors").judge([("Rates hold", "")])
print(len(base_encoder().loaded_layers), {"sklearn", "gensim", "nltk"} & set(sys.modules))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True, cwd=SHIPPED_FOLDER.parents[1]) == "0 set()\n"
    )
