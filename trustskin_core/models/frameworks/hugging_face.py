"""An image classifier saved by Transformers, with the classes and scaling that its files give."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from trustskin_core.datasets.hub import hub_client
from trustskin_core.errors import InputError, examples
from trustskin_core.models.classifier import ModelSettings, not_loaded
from trustskin_core.models.frameworks.image_processor import stated_by
from trustskin_core.models.frameworks.torch_module import TorchModule
from trustskin_core.runtime.heavy import loading
from trustskin_core.tables.names import class_name

with loading("transformers"):
    import transformers

_FROM_THE_FOLDER_ALONE: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
_NEEDS = re.compile(r"requires the (\w+) library")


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
        if isinstance(error, ImportError) and (needs := _NEEDS.search(str(error))):
            raise InputError(
                f"{folder} needs the package {needs[1]}. Install it with "
                f"`pip install {needs[1].lower()}`."
            ) from None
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
    classifier.channels = _channels(module.config)
    classifier.tools = ("torch", "transformers")
    return classifier


def _stated(folder: Path, config: Any) -> ModelSettings:
    channels = _channels(config)
    names = tuple(class_name(config.id2label[code]) for code in range(config.num_labels))
    unnamed = any(re.fullmatch(r"(label_)?[0-9]*", name) for name in names)
    classes = None if unnamed or len(set(names)) < len(names) else names
    from_timm = config.model_type == "timm_wrapper"
    if not (from_timm or any(folder.glob("*processor_config.json"))):
        return ModelSettings(classes, channels="grey" if channels == 1 else None)
    # The config settles the kind of processor where its own file names one that is gone.
    processor = transformers.AutoImageProcessor.from_pretrained(
        folder, config=config, **_FROM_THE_FOLDER_ALONE
    )

    def processed(photo: Image.Image) -> np.ndarray:
        shown = photo.convert("L") if channels == 1 else photo
        return np.array(processor([shown], return_tensors="pt")["pixel_values"][0].tolist())

    return replace(stated_by(processed, str(folder)), classes=classes)


def _channels(config: Any) -> int:
    timm_size = getattr(config, "pretrained_cfg", {}).get("input_size", [3])
    return getattr(config, "num_channels", timm_size[0])
