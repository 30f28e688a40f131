"""The Hugging Face Hub: its client, and image classifiers by name."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from trustskin_core.errors import InputError

HUB = "hf://"


def from_hub_extra(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"This model needs {module.partition('.')[0]}, which is an optional install. Add it "
            "with `pip install huggingface-hub safetensors`."
        ) from None


def hub_client() -> Any:
    """With its usage reports off, also where the user's program has imported it already."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    hub = from_hub_extra("huggingface_hub")
    from_hub_extra("huggingface_hub.constants").HF_HUB_DISABLE_TELEMETRY = True
    return hub


def fetch_classifier(name: str) -> Path:
    download = hub_client().snapshot_download
    try:
        for weights in ("model*.safetensors*", "pytorch_model*.bin*"):
            folder = Path(download(name, allow_patterns=["*config.json", weights]))
            if any(folder.glob(weights)):
                break
    except Exception as error:
        raise InputError(
            f"There is no file {name}, and the Hugging Face Hub gave no such model "
            f"({type(error).__name__}). Check the name, or download it and give its folder."
        ) from None
    return folder
