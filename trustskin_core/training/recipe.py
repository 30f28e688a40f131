"""The settings that, with the faces, a strategy and a seed, decide a model."""

import json
import math
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

from trustskin_core.errors import InputError
from trustskin_core.runtime.files import StrPath, digest
from trustskin_core.study.mitigation import recipe_rules
from trustskin_core.study.study import Study
from trustskin_core.study.tone_choice import best_tone
from trustskin_core.tone.rules import AUTO, Rules, as_rules
from trustskin_core.training.backbones import HANDCRAFTED, Backbone

BATCH = 16
# A small set gets more passes, up to a limit, so that it too is tuned for this many steps.
USUAL_EPOCHS, MOST_EPOCHS, FEWEST_STEPS = 10, 25, 200


@dataclass(frozen=True)
class Recipe:
    """With 0 `epochs` the backbone stays frozen. `groups` names the method to balance by.

    The `rules` name the source of tone that was used, and never `auto`.
    """

    backbone: Backbone
    epochs: int
    rules: Rules
    groups: str

    @classmethod
    def of(
        cls,
        study: Study,
        backbone: str,
        weights: StrPath | None,
        epochs: int | None,
        rules: Rules | StrPath | None,
        groups: str,
        faces: int,
    ) -> Self:
        chosen = Backbone.named(backbone, weights)
        if epochs is None:
            epochs = 0 if chosen.name == HANDCRAFTED else default_epochs(faces)
        epochs = whole("The number of epochs", epochs, 0, 10_000)
        if epochs and chosen.name == HANDCRAFTED:
            raise InputError("Handcrafted features cannot be fine-tuned. Leave out the epochs.")
        rules = as_rules(rules)
        if rules.tone == AUTO:
            rules = replace(rules, tone=best_tone(study.as_photographed).source)
        return cls(chosen, epochs, rules, groups)

    def to_dict(self) -> dict[str, Any]:
        return {
            "backbone": self.backbone.name,
            "weights": self.backbone.digest,
            "epochs": self.epochs,
            "groups": self.groups,
            "rules": recipe_rules(self.rules, self.groups),
        }

    def identity(self, *more: str | int) -> str:
        return digest(json.dumps([self.to_dict(), *more]).encode())


def default_epochs(faces: int) -> int:
    needed = math.ceil(FEWEST_STEPS / math.ceil(max(faces, 1) / BATCH))
    return min(MOST_EPOCHS, max(USUAL_EPOCHS, needed))


def whole(name: str, value: object, low: int, high: int = 2**32 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
    return int(value)
