"""Where a model comes from, and which framework loads it. Loading runs no code from a file."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

from trustskin_core.compute import lazy
from trustskin_core.datasets.hub import HUB, fetch_classifier
from trustskin_core.datasets.named_models import NAMED_MODELS, NamedModel, named, recognised
from trustskin_core.errors import InputError, Message, Remedy
from trustskin_core.models.card import Card
from trustskin_core.models.classifier import USE_A_TABLE, Classifier
from trustskin_core.runtime.files import StrPath, digest_of_files
from trustskin_core.runtime.progress import notice
from trustskin_core.study.manifest import ways_to

# A name, ours or Hugging Face's; a file or folder; a Keras model, torch module or function.
ModelSource = StrPath | Callable[..., Any]
IN_MEMORY = "in memory"

_FRAMEWORKS = "trustskin_core.models.frameworks"
# By a file's suffix, or by a file that marks a folder.
_LOADERS = {
    ".keras": "keras_file:load",
    ".h5": "keras_file:load",
    ".hdf5": "keras_file:load",
    ".onnx": "onnx_session:OnnxSession",
    "saved_model.pb": "saved_model:SavedModel.load",
    "config.json": "hugging_face:load",
}
_PICKLES = (".pt", ".pth", ".pkl", ".pickle", ".ckpt", ".joblib", ".bin", ".safetensors")
_HELD_IN_FOLDERS = ("*.pb", "variables/*", "*config.json", "*.safetensors", "pytorch_model*.bin")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


@dataclass(frozen=True)
class Origin:
    """`parts` are the model's files or objects: one, or one for each fold of a cross-validation.

    A `published` model was asked for `by_name`, or else its file was recognised.
    """

    name: str
    parts: tuple[Any, ...]
    path: Path | None = None
    on_hub: str | None = None
    published: NamedModel | None = None
    by_name: bool = False

    @classmethod
    def of(cls, model: ModelSource) -> Self:
        if callable(model):
            return cls(default_name(model), (model,))
        if not isinstance(model, str | os.PathLike):
            raise InputError(
                "The model must be a name, a file, a folder, a Keras "
                f"model, a torch.nn.Module or a function, not a {type(model).__name__}."
            )
        if published := named(model):
            file = published.file.locate()
            return cls(published.name, (file,), file, None, published, by_name=True)
        path = Path(model).expanduser()
        if isinstance(model, str) and _names_the_hub(model):
            name = model.removeprefix(HUB)
            folder = fetch_classifier(name)
            return cls(default_name(model), (folder,), folder, HUB + name)
        if not path.exists():
            close = get_close_matches(str(model).lower(), NAMED_MODELS, n=1, cutoff=0.5)
            fix = f"Did you mean {close[0]!r}?" if close else "Check the path."
            raise InputError(
                f"The model {path} does not exist. {fix}",
                Remedy("list the public models", command="models"),
            )
        parts = fold_files(path) or (path,)
        _loader(parts[0])
        return cls(default_name(model), parts, path, published=recognised(path))

    @lazy
    def digest(self) -> str:
        if self.path is None:
            return IN_MEMORY
        return digest_of_files(file for part in self.parts for file in _files(part))

    @lazy
    def cards(self) -> tuple[Card, ...]:
        """The card of each part. A model that was trained elsewhere has none."""
        if self.path is None:
            return ()
        cards = tuple(filter(None, map(Card.read, self.parts)))
        alike = all(card.same_run_as(cards[0]) for card in cards)
        if len(self.parts) > 1 and not (alike and len(cards) == len(self.parts)):
            raise InputError(
                f"The folds in {self.path} are not from one training run. "
                "Train them again, into an empty folder."
            )
        if cards and self.path.is_dir() and len(cards) < cards[0].recipe.get("folds", 0):
            notice(
                Message(
                    f"{self.path} holds only {len(cards)} of its {cards[0].recipe['folds']} folds.",
                    Remedy("finish them with the same settings", command="train"),
                )
            )
        return cards

    def resolved(self) -> Self:
        """Make the paths absolute. Links are not followed, since their names give the format."""
        assert self.path is not None
        parts = tuple(part.absolute() for part in self.parts)
        return replace(self, parts=parts, path=self.path.absolute())

    def ways(self, study: Path) -> tuple[str, ...]:
        """The locations by which a study finds the model again."""
        if self.path is None:
            return ()
        return (self.on_hub,) if self.on_hub else ways_to(self.path, study)

    def load(self, part: int = 0) -> Classifier:
        model = self.parts[part]
        if self.path is None:
            return resolve_name(f"{_FRAMEWORKS}.{_wrapper(model)}")(model, self.name)
        if self.cards and self.cards[part].recipe.get("backbone") == "handcrafted":
            return resolve_name("trustskin_core.models.handcrafted:Handcrafted.load")(model)
        loader = (self.published and self.published.loader) or _loader(model)
        classifier = resolve_name(f"{_FRAMEWORKS}.{loader}")(model)
        classifier.name = self.name if self.by_name else self.on_hub or classifier.name
        return classifier


def default_name(model: ModelSource) -> str:
    if callable(model):
        return getattr(model, "__name__", type(model).__name__).strip("<>")
    if published := named(model):
        return published.name
    path = Path(model).expanduser()
    return path.stem if path.is_file() else path.resolve().name


def fold_files(folder: Path) -> tuple[Path, ...]:
    found = [file for file in folder.glob("*.keras") if re.fullmatch(r"fold-[0-9]+", file.stem)]
    return tuple(sorted(found, key=lambda file: (len(file.name), file.name)))


def _names_the_hub(model: str) -> bool:
    """Whether this names a Hub model. Anything that looks like a path is never sent to the Hub."""
    path = Path(model)
    local = path.parent.exists() or path.suffix.lower() in (*_LOADERS, *_PICKLES)
    return model.startswith(HUB) or (bool(_HUB_NAME.fullmatch(model)) and not local)


def _loader(path: Path) -> str:
    if path.is_dir():
        known = [mark for mark in _LOADERS if (path / mark).is_file()]
    else:
        known = [path.suffix] if path.suffix.startswith(".") and path.suffix in _LOADERS else []
    if known:
        return _LOADERS[known[0]]
    if path.suffix.lower() in _PICKLES:
        raise InputError(
            f"{path} needs code to load, and TrustSkin runs none from a file. Load it in Python "
            "and give the model to `trustskin_core.predict`, or export it to ONNX."
        )
    raise InputError(
        f"{path} is not a model that TrustSkin can run. Give a .keras, .h5 or .onnx file, or the "
        "folder of a SavedModel or a Hugging Face model.",
        USE_A_TABLE,
    )


def _wrapper(model: object) -> str:
    """The wrapper for a model in memory. This imports no framework."""
    if "keras" in sys.modules and isinstance(model, sys.modules["keras"].Model):
        return "keras_network:KerasNetwork"
    if "torch" in sys.modules and isinstance(model, sys.modules["torch"].nn.Module):
        return "torch_module:TorchModule"
    return "signature:Function"


def _files(part: Path) -> list[Path]:
    if part.is_dir():
        return sorted(file for pattern in _HELD_IN_FOLDERS for file in part.glob(pattern))
    # A large ONNX model keeps its weights in a second file.
    beside = (part.with_name(part.name + ending) for ending in (".data", "_data"))
    return [part, *(file for file in beside if file.is_file())]
