import pytest
import torch

from models.errors import UserError
from models.nn.encoder import Encoder, base_encoder
from models.storage import load_model, save_model

# The first twelve components that sentence-transformers gives with all-MiniLM-L6-v2.
REFERENCE = {
    "Central bank holds rates steady": [398, -500, -1017, -136, 315, -953, -930, 322, -30, 44, -147, -107],
    "Café owners try C++ 🚀 in 東京": [203, -135, 655, -338, -478, 204, 85, -26, -503, -539, 879, -1055],
}


def test_vectors_match_the_reference_implementation_in_either_precision():
    exact, served = (encoder.embed(list(REFERENCE)) for encoder in (Encoder.from_pretrained(), base_encoder()))
    assert torch.allclose(exact[:, :12], torch.tensor(list(REFERENCE.values())) / 10_000, atol=1e-4)
    assert (exact * served).sum(1).min() >= 0.999


def test_a_compact_encoder_takes_half_the_memory_for_the_same_vectors():
    whole, compact = Encoder.from_pretrained(), Encoder(base_encoder().folder, compact=True)
    torch.testing.assert_close(compact.embed(list(REFERENCE)), whole.embed(list(REFERENCE)), atol=5e-4, rtol=0)
    assert sum(each.nbytes for each in compact.parameters()) < 0.51 * sum(each.nbytes for each in whole.parameters())


def test_a_literal_special_token_is_only_text():
    [ids] = base_encoder().tokenize(["a [SEP] b"])
    assert ids.count(ids[-1]) == 1


@pytest.mark.parametrize("damage", [lambda whole: whole[:-1] + b"\x7f", lambda whole: whole[:40], lambda whole: b""])
def test_a_damaged_model_file_is_refused(tmp_path, damage):
    save_model(path := tmp_path / "model.safetensors", {"weights": torch.ones(3)}, {"words": ["é"]})
    assert load_model(path)[1] == {"words": ["é"]}
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UserError, match="Roll back"):
        load_model(path)
