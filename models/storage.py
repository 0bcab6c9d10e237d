"""Stores a model as one safetensors file: its tensors, with its settings and vocabulary as JSON beside them."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch

from models.errors import UserError

FORMAT = 1


def save_model(path: Path, tensors: Mapping[str, torch.Tensor], settings: Mapping[str, Any]) -> None:
    """Replaces `path` in one step, so that a killed run leaves the earlier file whole."""
    # They are cloned because safetensors refuses tied weights.
    own = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    text = json.dumps(settings, ensure_ascii=False, separators=(",", ":"))
    metadata = {"format": str(FORMAT), "settings": text, "checksum": _checksum(own, text)}
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(safetensors.torch.save(own, metadata))
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise UserError(f"Cannot write to {path.parent} ({error.strerror}). Check its space and rights.") from error


def load_model(path: Path) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    remedy = "Roll back with `newsdesk models`, or reinstall Newsdesk if it is a shipped model."
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (OSError, safetensors.SafetensorError) as error:
        raise UserError(f"The model {path} cannot be read ({error}). {remedy}") from error
    if metadata.get("format") != str(FORMAT):
        raise UserError(f"{path} is not a model that this release of Newsdesk can read.")
    if metadata.get("checksum") != _checksum(tensors, metadata.get("settings", "")):
        raise UserError(f"The model {path} is damaged. {remedy}")
    return tensors, json.loads(metadata["settings"])


def _checksum(tensors: Mapping[str, torch.Tensor], settings: str) -> str:
    digest = hashlib.sha256(settings.encode())
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
