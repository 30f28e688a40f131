"""The thresholds and overrides that turn a colour into a group. The defaults are the paper's."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self, TypeVar

import tomli_w

from trustskin_core.errors import InputError, unknown
from trustskin_core.files import StrPath
from trustskin_core.tone import values
from trustskin_core.tone.rules_text import parse_setting, read_rules_file

FORMAT = 1
TONES = ("Light", "Medium", "Dark")
IMPLAUSIBLE = "Implausible"
ITA_FORMULAS = ("atan2", "arctan")


def _store(rule: object, **checked: object) -> None:
    for name, value in checked.items():
        object.__setattr__(rule, name, value)


def _thresholds(key: str, light: object, dark: object, low: float, high: float) -> dict[str, float]:
    upper = values.number(f"{key}.light", light, low, high)
    lower = values.number(f"{key}.dark", dark, low, high)
    if lower > upper:
        raise InputError(
            f"The thresholds are crossed: {key}.dark ({lower:g}) is above {key}.light ({upper:g}). "
            "Lower the first or raise the second."
        )
    return {"light": upper, "dark": lower}


@dataclass(frozen=True)
class ItaRule:
    """Light above `light`, Dark below `dark`, and Medium on or between them. In degrees."""

    light: float = 55
    dark: float = 30
    formula: str = "atan2"

    def __post_init__(self) -> None:
        _store(
            self,
            **_thresholds("ita", self.light, self.dark, -180, 180),
            formula=values.choice("ita.formula", self.formula, ITA_FORMULAS),
        )


@dataclass(frozen=True)
class LightnessRule:
    """Light above `light`, Dark below `dark`, and Medium on or between them. In L*."""

    light: float = 67
    dark: float = 37

    def __post_init__(self) -> None:
        _store(self, **_thresholds("hl", self.light, self.dark, 0, 100))


@dataclass(frozen=True)
class Plausibility:
    """What a skin colour can be. The paper drops other colours but gives no rule; this is ours."""

    enabled: bool = True
    hue: tuple[float, float] = (0, 100)
    min_chroma: float = 2

    def __post_init__(self) -> None:
        _store(
            self,
            enabled=values.switch("plausible.enabled", self.enabled),
            hue=values.bounds("plausible.hue", self.hue, 0, 360),
            min_chroma=values.number("plausible.min_chroma", self.min_chroma, 0, 150),
        )


@dataclass(frozen=True)
class Override:
    """Colours that go to `group` under H*-L* whatever their L*. An unset bound is wide open.

    Ranges include their ends, and the two `max_` limits do not. `descending` asks for R > G > B.
    """

    name: str
    enabled: bool = True
    group: str = "Dark"
    r: tuple[float, float] = (0, 255)
    g: tuple[float, float] = (0, 255)
    b: tuple[float, float] = (0, 255)
    descending: bool = False
    max_r_minus_g: float = 256
    max_g_minus_b: float = 256
    hue: tuple[float, float] = (0, 360)

    def __post_init__(self) -> None:
        key = f"override.{self.name}"
        _store(
            self,
            enabled=values.switch(f"{key}.enabled", self.enabled),
            group=values.choice(f"{key}.group", self.group, TONES),
            r=values.bounds(f"{key}.r", self.r, 0, 255),
            g=values.bounds(f"{key}.g", self.g, 0, 255),
            b=values.bounds(f"{key}.b", self.b, 0, 255),
            descending=values.switch(f"{key}.descending", self.descending),
            max_r_minus_g=values.number(f"{key}.max_r_minus_g", self.max_r_minus_g, -255, 256),
            max_g_minus_b=values.number(f"{key}.max_g_minus_b", self.max_g_minus_b, -255, 256),
            hue=values.bounds(f"{key}.hue", self.hue, 0, 360),
        )


BROWN = Override(
    "brown",
    r=(100, 170),
    g=(60, 110),
    b=(40, 85),
    descending=True,
    max_r_minus_g=30,
    max_g_minus_b=25,
    hue=(20, 50),
)

Rule = TypeVar("Rule", ItaRule, LightnessRule, Plausibility, Override)


@dataclass(frozen=True)
class Rules:
    """Everything that decides a face's group.

    >>> Rules().set("hl.dark=40", "override.brown.r=90,170").hl
    LightnessRule(light=67, dark=40)
    """

    ita: ItaRule = ItaRule()
    hl: LightnessRule = LightnessRule()
    plausible: Plausibility = Plausibility()
    overrides: tuple[Override, ...] = (BROWN,)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a TOML file, which gives only what it changes."""
        changes = read_rules_file(path)
        try:
            return cls().update(changes)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def set(self, *settings: str) -> Self:
        """Apply `KEY=VALUE` settings together, as `--set` does."""
        changes: dict[str, Any] = {}
        for setting in settings:
            (*sections, name), value = parse_setting(setting)
            table = changes
            for section in sections:
                table = _table(section, table.setdefault(section, {}))
            table[name] = value
        return self.update(changes)

    def update(self, changes: Mapping[str, Any]) -> Self:
        """Apply changes that are nested as in a rules file."""
        for section in changes:
            if section not in ("format", "ita", "hl", "plausible", "override"):
                raise unknown("rule", section, ("ita", "hl", "plausible", "override"))
        if changes.get("format", FORMAT) != FORMAT:
            raise InputError(
                f"These rules have format {changes['format']!r}, and this TrustSkin reads format "
                f"{FORMAT}. Upgrade TrustSkin, or correct the line."
            )
        return replace(
            self,
            ita=_changed(self.ita, "ita", changes.get("ita", {})),
            hl=_changed(self.hl, "hl", changes.get("hl", {})),
            plausible=_changed(self.plausible, "plausible", changes.get("plausible", {})),
            overrides=self._changed_overrides(_table("override", changes.get("override", {}))),
        )

    def _changed_overrides(self, changes: Mapping[str, Any]) -> tuple[Override, ...]:
        overrides = {override.name: override for override in self.overrides}
        for name, table in changes.items():
            key = f"override.{name}"
            # Otherwise a misspelt name would quietly make a new, wide-open override.
            if name not in overrides and "group" not in _table(key, table):
                raise InputError(
                    f"There is no override {name!r}. Check its name, or give {key}.group to add it."
                )
            overrides[name] = _changed(overrides.get(name, Override(name)), key, table)
        return tuple(overrides.values())

    def to_dict(self) -> dict[str, Any]:
        """The rules in full, nested as in a rules file."""
        return {
            "format": FORMAT,
            "ita": _plain(self.ita),
            "hl": _plain(self.hl),
            "plausible": _plain(self.plausible),
            "override": {override.name: _plain(override) for override in self.overrides},
        }

    def to_toml(self) -> str:
        return tomli_w.dumps(self.to_dict())

    def changes(self) -> list[str]:
        """The settings that turn the defaults into these rules, as `--set` takes them."""
        defaults = _flat(Rules().to_dict())
        return [
            f"{key}={value}"
            for key, value in _flat(self.to_dict()).items()
            if defaults.get(key) != value
        ]


def _table(key: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{key} holds several values. Name the one to set, as in hl.dark=40.")
    return value


def _changed(rule: Rule, key: str, changes: object) -> Rule:
    names = [field.name for field in fields(rule) if field.name != "name"]
    table = _table(key, changes)
    for name in table:
        if name not in names:
            raise unknown("rule", f"{key}.{name}", [f"{key}.{known}" for known in names])
    return replace(rule, **table)


def _plain(rule: Rule) -> dict[str, Any]:
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in asdict(rule).items()
        if name != "name"
    }


def _flat(table: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    flat = {}
    for name, value in table.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{name}.")
        elif isinstance(value, bool):
            flat[prefix + name] = str(value).lower()
        else:
            flat[prefix + name] = ",".join(map(str, value if isinstance(value, list) else [value]))
    return flat
