"""From the options of `measure` to the settings that a study stores."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec

from trustskin_core.datasets.model_files import FACE_LANDMARKER
from trustskin_core.errors import InputError, Message, Remedy, joined, unknown
from trustskin_core.faces.detectors import DETECTORS
from trustskin_core.runtime.progress import notice
from trustskin_core.study.manifest import PaperRanges, Settings
from trustskin_core.study.schema import MASKS
from trustskin_core.tone import values
from trustskin_core.tone.rules_text import parse_setting

PRESETS = {"paper": {"detector": "mtcnn", "mask": "paper"}}


@dataclass(frozen=True)
class Options:
    """What the user asked for. None leaves a setting to the study, or to its default."""

    detector: str | None = None
    mask: str | None = None
    preset: str | None = None
    paper_ranges: Iterable[str] = ()
    white_balance: bool | None = None

    def settle(self, stored: Settings | None = None) -> Settings:
        """The settings to use. A study keeps the detector that `auto` chose when it began."""
        preset = (
            {} if self.preset is None else PRESETS[values.choice("preset", self.preset, [*PRESETS])]
        )
        detector = self.detector or preset.get("detector", "auto")
        detector = values.choice("detector", detector, ("auto", *DETECTORS))
        mask = self.mask or preset.get("mask") or (stored.mask if stored else MASKS[0])
        mask = values.choice("mask", mask, MASKS)
        ranges = _ranges(stored.paper_ranges if stored else PaperRanges(), self.paper_ranges)
        if stored and detector in ("auto", stored.detector):
            detectors = stored.detector, stored.fallback
            if (detector, stored.detector) == ("auto", "mtcnn"):
                notice(
                    Message(
                        "This study began with MTCNN, and goes on with it.",
                        Remedy("measure it afresh with MediaPipe", option="overwrite"),
                    )
                )
        else:
            detectors = _best_available() if detector == "auto" else (detector, None)
        balance = self.white_balance
        if balance is None:
            balance = bool(stored and stored.white_balance)
        settings = Settings(*detectors, mask, ranges, balance)
        if stored and settings != stored:
            was, now = asdict(stored), asdict(settings)
            name = next(name for name in was if was[name] != now[name])
            raise InputError(
                f"The study was measured with {name} {was[name]!r}, not {now[name]!r}, and mixing "
                "the two would skew it. Choose another folder.",
                Remedy("measure afresh", option="overwrite"),
            )
        return settings


def _best_available() -> tuple[str, str | None]:
    try:
        if find_spec("mediapipe") is None:
            raise InputError("MediaPipe is not installed.")
        FACE_LANDMARKER.locate()
    except InputError as error:
        notice(joined("Using MTCNN, which is slower than MediaPipe, for all of this study:", error))
        return "mtcnn", None
    return "mediapipe", "mtcnn" if find_spec("mtcnn") and find_spec("tensorflow") else None


def _ranges(ranges: PaperRanges, settings: Iterable[str]) -> PaperRanges:
    for setting in settings:
        parts, value = parse_setting(setting)
        name = ".".join(parts).lower()
        if name not in asdict(ranges):
            raise unknown("range of the paper's mask", name, asdict(ranges))
        ranges = replace(ranges, **{name: values.bounds(name, value, 0, 255)})
    return ranges
