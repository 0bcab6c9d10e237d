"""Finds an encoder's files, in a local folder or on the Hugging Face hub, without importing torch."""

from pathlib import Path

from models.errors import UserError

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ENCODER_FILES = ("config.json", "tokenizer.json", "model.safetensors")


def encoder_folder(name_or_folder: str) -> Path:
    """Contacts the hub only for files that its cache lacks."""
    folder = Path(name_or_folder).expanduser()
    if folder.is_dir():
        return folder

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        paths = [try_to_load_from_cache(name_or_folder, file) for file in ENCODER_FILES]
        if not all(isinstance(path, str) for path in paths):
            paths = [hf_hub_download(name_or_folder, file) for file in ENCODER_FILES]
    except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
        raise UserError(
            f"The encoder {name_or_folder} is no folder and could not be downloaded ({type(error).__name__}). "
            f"Check that huggingface.co is reachable, or set NEWSDESK_ENCODER to a folder with "
            f"{', '.join(ENCODER_FILES)}."
        ) from error
    return Path(str(paths[0])).parent
