"""The thresholds and overrides that turn a colour into a group.

The defaults are the paper's, except that they choose the best source of tone, and that ITA sets
implausible colours aside.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self, TypeVar

import tomli_w

from trustskin_core.errors import InputError, unknown
from trustskin_core.runtime.files import StrPath
from trustskin_core.tone import values
from trustskin_core.tone.rules_text import parse_setting, read_rules_file
from trustskin_core.tone.scales import IMPLAUSIBLE as IMPLAUSIBLE
from trustskin_core.tone.scales import MEASURES, PRESETS, SWATCH, Scale

FORMAT = 1
TONES = ("Light", "Medium", "Dark")
ITA_FORMULAS = ("atan2", "arctan")
AUTO, PHOTO, PAPER = "auto", "photo", "paper"
TONE_TITLES = {
    AUTO: "The best that the study supports",
    PHOTO: "The photo's own colour",
    "person": "The person's median colour",
    "backdrop": "Corrected by the backdrop",
    "reference": "The reference colour",
}
TONE_SOURCES = tuple(name for name in TONE_TITLES if name != AUTO)
RATED = "rated"
MONK_STEPS = tuple(range(1, 11))
# Stored in place of a step.
CANNOT_TELL = 0
_SECTIONS = ("tone", "ita", "hl", RATED, "plausible", "override", "override_order", "scale")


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
    """Light above `light`, Dark below `dark`, and Medium on or between them. In degrees.

    `plausible` sets aside the colours that the plausibility filter rejects. The paper keeps them.
    """

    light: float = 55
    dark: float = 30
    formula: str = "atan2"
    plausible: bool = True

    def __post_init__(self) -> None:
        values.store(
            self,
            **_thresholds("ita", self.light, self.dark, -180, 180),
            formula=values.choice("ita.formula", self.formula, ITA_FORMULAS),
            plausible=values.switch("ita.plausible", self.plausible),
        )


@dataclass(frozen=True)
class LightnessRule:
    """Light above `light`, Dark below `dark`, and Medium on or between them. In L*."""

    light: float = 67
    dark: float = 37

    def __post_init__(self) -> None:
        values.store(self, **_thresholds("hl", self.light, self.dark, 0, 100))


@dataclass(frozen=True)
class RatedRule:
    """Light below `light`, Dark above `dark`, and Medium on or between them. In Monk steps."""

    light: float = 3.5
    dark: float = 6.5

    def __post_init__(self) -> None:
        light, dark = (
            values.number(f"rated.{end}", getattr(self, end), MONK_STEPS[0], MONK_STEPS[-1])
            for end in ("light", "dark")
        )
        if light > dark:
            raise InputError(
                f"The cuts are crossed: rated.light ({light:g}) is above rated.dark ({dark:g}). "
                "Higher Monk steps are darker, so lower the first or raise the second."
            )
        values.store(self, light=light, dark=dark)


@dataclass(frozen=True)
class Plausibility:
    """What a skin colour can be. The paper drops other colours but gives no rule; this is ours."""

    enabled: bool = True
    hue: tuple[float, float] = (0, 100)
    min_chroma: float = 2

    def __post_init__(self) -> None:
        values.store(
            self,
            enabled=values.switch("plausible.enabled", self.enabled),
            hue=values.bounds("plausible.hue", self.hue, 0, 360),
            min_chroma=values.number("plausible.min_chroma", self.min_chroma, 0, 150),
        )


@dataclass(frozen=True)
class Override:
    """Colours that go to `group` under H*-L* whatever their L*. An unset bound is no limit.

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
        key = f"override.{values.name('override', self.name)}"
        values.store(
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

Rule = TypeVar("Rule", ItaRule, LightnessRule, RatedRule, Plausibility, Override, Scale)


@dataclass(frozen=True)
class Rules:
    """Everything that decides a face's group. `tone` chooses the colour that the others see.

    >>> Rules().set("hl.dark=40", "override.brown.r=90,170").hl
    LightnessRule(light=67, dark=40)
    """

    ita: ItaRule = ItaRule()
    hl: LightnessRule = LightnessRule()
    plausible: Plausibility = Plausibility()
    overrides: tuple[Override, ...] = (BROWN,)
    scales: tuple[Scale, ...] = ()
    tone: str = AUTO
    rated: RatedRule = RatedRule()

    def __post_init__(self) -> None:
        values.store(self, tone=values.choice("tone", self.tone, tuple(TONE_TITLES)))
        for kind, rules in (("overrides", self.overrides), ("scales", self.scales)):
            if len({rule.name for rule in rules}) < len(rules):
                raise InputError(f"Two {kind} have the same name. Rename one.")

    @classmethod
    def paper(cls) -> Self:
        """The paper's rules exactly, on each photo's own colour."""
        return cls(ita=ItaRule(plausible=False), tone=PHOTO)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read rules from a file.

        Args:
            path: A TOML file, which gives only what it changes in the paper's rules. Or `paper`.
        """
        if path == PAPER:
            return cls.paper()
        changes = read_rules_file(path)
        try:
            # Not on top of the defaults, so that a file keeps its meaning when those change.
            return cls.paper().update(changes)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def set(self, *settings: str) -> Self:
        """These rules with some settings applied together, as `--set` does.

        Args:
            settings: Each is `KEY=VALUE`, as in `hl.dark=40`.
        """
        changes: dict[str, Any] = {}
        for setting in settings:
            (*sections, name), value = parse_setting(setting)
            table = changes
            for section in sections:
                # scale.monk=true adds nothing to scale.monk.groups=…, which implies it.
                if table.get(section) is True:
                    del table[section]
                table = _table(section, table.setdefault(section, {}))
            table[name] = value
        return self.update(changes)

    def update(self, changes: Mapping[str, Any]) -> Self:
        """Apply changes that are nested as in a rules file."""
        for section in changes:
            if section not in ("format", *_SECTIONS):
                raise unknown("rule", section, _SECTIONS)
        if changes.get("format", FORMAT) != FORMAT:
            raise InputError(
                f"These rules have format {changes['format']!r}, and this TrustSkin reads format "
                f"{FORMAT}. Upgrade TrustSkin, or correct the line."
            )
        return replace(
            self,
            tone=changes.get("tone", self.tone),
            ita=_changed(self.ita, "ita", changes.get("ita", {})),
            hl=_changed(self.hl, "hl", changes.get("hl", {})),
            rated=_changed(self.rated, RATED, changes.get(RATED, {})),
            plausible=_changed(self.plausible, "plausible", changes.get("plausible", {})),
            overrides=self._changed_overrides(changes),
            scales=self._changed_scales(changes),
        )

    def _changed_overrides(self, changes: Mapping[str, Any]) -> tuple[Override, ...]:
        overrides = {override.name: override for override in self.overrides}
        for name, given in _table("override", changes.get("override", {})).items():
            key = f"override.{name}"
            table = dict(_table(key, given))
            remove = values.switch(f"{key}.remove", table.pop("remove", False))
            # Otherwise a misspelt name would quietly make an override with no limits.
            if name not in overrides and "group" not in table and not (remove and name == "brown"):
                raise InputError(
                    f"There is no override {name!r}. Check its name, or give {key}.group to add it."
                )
            overrides[name] = _changed(overrides.get(name, Override(name)), key, table)
            if remove:
                del overrides[name]
        first = [str(name) for name in values.several(changes.get("override_order", ()))]
        for name in first:
            if name not in overrides:
                raise unknown("override in override_order", name, overrides)
        return tuple(overrides[name] for name in dict.fromkeys([*first, *overrides]))

    def _changed_scales(self, changes: Mapping[str, Any]) -> tuple[Scale, ...]:
        scales = {scale.name: scale for scale in self.scales}
        for name, given in _table("scale", changes.get("scale", {})).items():
            key = f"scale.{name}"
            table = {"remove": not given} if isinstance(given, bool) else dict(_table(key, given))
            remove = values.switch(f"{key}.remove", table.pop("remove", False))
            start = scales.get(name, PRESETS.get(name))
            if start is None and not table:
                raise unknown("scale", name, dict.fromkeys([*scales, *PRESETS]))
            if remove:
                scales.pop(name, None)
            elif start is None:
                # A default measure could put the cuts on the wrong axis without anyone noticing.
                if "measure" not in _known(Scale, key, table):
                    raise InputError(f"Give {key}.measure: {', '.join([*MEASURES, SWATCH])}.")
                scales[name] = Scale(name, **table)
            else:
                scales[name] = _changed(start, key, table)
        return tuple(scales.values())

    def without_thresholds(self) -> Self:
        """What stays the same while the sliders of `ita`, `hl` and `rated` move."""
        ita = replace(self.ita, light=ItaRule.light, dark=ItaRule.dark)
        return replace(self, ita=ita, hl=LightnessRule(), rated=RatedRule(), scales=())

    def filters(self, scale: Scale) -> bool:
        """Whether the scale sets implausible colours aside.

        A grey has no hue to speak of, and a purple's 350° would count as the yellowest skin.
        """
        return scale.uses_hue or (scale.measure == "ita" and self.ita.plausible)

    def exploratory_methods(self) -> tuple[str, ...]:
        """The methods whose rules nobody published, so that they may have been tuned by eye."""
        paper = Rules()
        applied = [replace(each, name=BROWN.name) for each in self.overrides if each.enabled]
        same_filter = self.plausible == paper.plausible
        published = {
            "ita": (self.ita.light, self.ita.dark) == (paper.ita.light, paper.ita.dark)
            and (same_filter or not self.ita.plausible),
            "hl": self.hl == paper.hl and same_filter and applied == [BROWN],
            RATED: self.rated == paper.rated,
        }
        for scale in self.scales:
            published[scale.name] = scale.published and (same_filter or not self.filters(scale))
        return tuple(name for name, fixed in published.items() if not fixed)

    def to_dict(self) -> dict[str, Any]:
        """The rules in full, nested as in a rules file."""
        names = [override.name for override in self.overrides]
        plain: dict[str, Any] = {
            "format": FORMAT,
            "tone": self.tone,
            "ita": _plain(self.ita),
            "hl": _plain(self.hl),
            RATED: _plain(self.rated),
            "plausible": _plain(self.plausible),
            "override": {override.name: _plain(override) for override in self.overrides},
        }
        # A file is read on top of the paper's rules, so it must say what it takes away from them.
        plain["override"].setdefault(BROWN.name, {"remove": True})
        if len(names) > 1:
            plain["override_order"] = names
        if self.scales:
            plain["scale"] = {scale.name: _plain_scale(scale) for scale in self.scales}
        return plain

    def to_toml(self) -> str:
        return tomli_w.dumps(self.to_dict())

    def changes(self, start: "Rules | None" = None) -> list[str]:
        """The settings that turn `start`, or the defaults, into these, as `--set` takes them."""
        defaults = _flat((start or Rules()).to_dict())
        plain = self.to_dict()
        for scale in self.scales:
            if PRESETS.get(scale.name) == scale:
                plain["scale"][scale.name] = True
        return [
            f"{key}={value}" for key, value in _flat(plain).items() if defaults.get(key) != value
        ]


def as_rules(rules: Rules | StrPath | None) -> Rules:
    """The rules, those in a file, `paper`, or the defaults."""
    if rules is None or isinstance(rules, Rules):
        return rules or Rules()
    return Rules.load(rules)


def _table(key: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{key} holds several values. Name the one to set, as in hl.dark=40.")
    return value


def _changed(rule: Rule, key: str, changes: object) -> Rule:
    return replace(rule, **_known(type(rule), key, changes))


def _known(kind: type[Rule], key: str, changes: object) -> dict[str, Any]:
    names = [field.name for field in fields(kind) if field.name != "name"]
    table = _table(key, changes)
    for name in table:
        if name not in names:
            raise unknown("rule", f"{key}.{name}", [f"{key}.{known}" for known in names])
    return table


def _plain(rule: Rule) -> dict[str, Any]:
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in asdict(rule).items()
        if name != "name"
    }


def _plain_scale(scale: Scale) -> dict[str, Any]:
    """An empty list is left out, unless it must clear the preset that its name would start from."""
    start = PRESETS.get(scale.name, scale)
    return {name: value for name, value in _plain(scale).items() if value or getattr(start, name)}


def _flat(table: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for name, value in table.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{name}.")
        elif isinstance(value, bool):
            flat[prefix + name] = str(value).lower()
        else:
            flat[prefix + name] = ",".join(map(str, values.several(value))) or "[]"
    return flat
