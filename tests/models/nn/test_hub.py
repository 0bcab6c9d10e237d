import huggingface_hub
import pytest

from models.nn.hub import DEFAULT_ENCODER, DEFAULT_REVISION, encoder_folder


@pytest.mark.parametrize(("name", "revision"), [(DEFAULT_ENCODER, DEFAULT_REVISION), ("another/encoder", "main")])
def test_only_the_default_encoder_is_downloaded_at_a_fixed_revision(name, revision, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda _, file, revision: f"{revision or 'main'}/{file}")
    assert encoder_folder(name).name == revision
