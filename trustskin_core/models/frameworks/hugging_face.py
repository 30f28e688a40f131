"""An image classifier saved by Transformers, with the classes and scaling that its files give."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from trustskin_core.datasets.hub import hub_client
from trustskin_core.errors import InputError, examples
from trustskin_core.heavy import loading
from trustskin_core.models.classifier import Stated, not_loaded
from trustskin_core.models.frameworks.torch_module import TorchModule
from trustskin_core.tables.names import class_name

with loading("transformers"):
    import transformers

_FROM_THE_FOLDER_ALONE: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


def load(folder: Path) -> TorchModule:
    hub_client()  # Transformers shares it, and so has its usage reports off too
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        module, report = transformers.AutoModelForImageClassification.from_pretrained(
            folder, output_loading_info=True, weights_only=True, **_FROM_THE_FOLDER_ALONE
        )
        stated = _stated(folder, module.config)
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise InputError(
                f"{folder} brings code of its own. If you trust it, load it in Python and give it "
                "to `trustskin_core.predict`."
            ) from None
        raise not_loaded("Transformers", folder, error) from None
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f"{folder} has no weights for {examples(missing)}, so it would answer at random. Give "
            "a model that was trained to classify images."
        )
    classifier = TorchModule(module.float(), str(folder))
    classifier.stated, classifier.outputs = stated, module.config.num_labels
    classifier.tools = ("torch", "transformers")
    return classifier


def _stated(folder: Path, config: Any) -> Stated:
    names = tuple(class_name(config.id2label[code]) for code in range(config.num_labels))
    unnamed = any(re.fullmatch(r"(label_)?[0-9]*", name) for name in names)
    classes = None if unnamed or len(set(names)) < len(names) else names
    if not (folder / "preprocessor_config.json").exists():
        return Stated(classes)
    # Processors have many switches, so what one does is read from its effect on plain colours.
    processor = transformers.AutoImageProcessor.from_pretrained(folder, **_FROM_THE_FOLDER_ALONE)
    plain = [Image.new("RGB", (256, 256), colour) for colour in ("black", "white", "red")]
    pixels = np.array(processor(plain, return_tensors="np")["pixel_values"], dtype=float)
    height, width = pixels.shape[2:]
    black, white, red = pixels[:, :, height // 2, width // 2]
    std = 1 / (white - black)
    return Stated(
        classes,
        (height, width),
        (0.0, 1.0),
        mean=tuple(float(f"{each:.5g}") + 0.0 for each in -black * std),
        std=tuple(float(f"{each:.5g}") for each in std),
        channels="rgb" if red[0] > black[0] else "bgr",
    )
