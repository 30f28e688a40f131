"""Fetching an image classifier from the Hugging Face Hub."""

import os
from pathlib import Path

from trustskin_core.errors import InputError
from trustskin_core.heavy import loading

HUB = "hf://"


def fetch_classifier(name: str) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    with loading("huggingface_hub"):
        from huggingface_hub import snapshot_download
    try:
        for weights in ("model*.safetensors*", "pytorch_model*.bin*"):
            folder = Path(snapshot_download(name, allow_patterns=["*config.json", weights]))
            if any(folder.glob(weights)):
                break
    except Exception as error:
        raise InputError(
            f"There is no file {name}, and the Hugging Face Hub gave no such model "
            f"({type(error).__name__}). Check the name, or download it and give its folder."
        ) from None
    return folder
