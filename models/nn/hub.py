"""Says which encoder this process uses, and finds its files in a folder or on the hub, without importing torch."""

from dataclasses import dataclass
from pathlib import Path

import huggingface_hub

from models.errors import UserError

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"  # The shipped models refuse any other weights.
ENCODER_FILES = ("config.json", "tokenizer.json", "model.safetensors")


@dataclass
class EncoderChoice:
    """Names the encoder that all models share, and says whether they may compute in bfloat16."""

    name_or_folder: str = DEFAULT_ENCODER
    allow_bfloat16: bool = True


chosen = EncoderChoice()


def choose_encoder(name_or_folder: str, precision: str) -> None:
    """Sets the choice for this process. Call it before any model is loaded."""
    chosen.name_or_folder = name_or_folder
    chosen.allow_bfloat16 = precision != "float32"


def encoder_folder(name_or_folder: str) -> Path:
    """Returns the folder with an encoder's files. It contacts the hub only if its cache lacks one."""
    folder = Path(name_or_folder).expanduser()
    if folder.is_dir():
        return folder
    revision = DEFAULT_REVISION if name_or_folder == DEFAULT_ENCODER else None
    try:
        paths = [
            huggingface_hub.try_to_load_from_cache(name_or_folder, file, revision=revision) for file in ENCODER_FILES
        ]
        if not all(isinstance(path, str) for path in paths):
            paths = [huggingface_hub.hf_hub_download(name_or_folder, file, revision=revision) for file in ENCODER_FILES]
    except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
        raise UserError(
            f"The encoder {name_or_folder} is no folder and could not be downloaded ({type(error).__name__}). "
            f"Check that huggingface.co is reachable, or set NEWSDESK_ENCODER to a folder with "
            f"{', '.join(ENCODER_FILES)}."
        ) from error
    return Path(str(paths[0])).parent
