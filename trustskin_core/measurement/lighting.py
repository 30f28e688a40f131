"""The lighting experiment: the share of faces that change group when only the light changes.

The paper's central claim is that H*-L* stands up to lighting better than ITA.
"""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from trustskin_core.measurement.trials import Trials
from trustskin_core.tone.groups import assign_groups, lightness_thirds
from trustskin_core.tone.light import D65_KELVIN
from trustskin_core.tone.rules import Rules
from trustskin_core.tone.scales import IMPLAUSIBLE
from trustskin_core.version import __version__

RESAMPLES = 2000
FEWEST_PEOPLE = 10


@dataclass(frozen=True)
class Changes:
    """Of `n` trials measured under both lights, the share whose group changed under each method.

    `lost` more could no longer be measured. `implausible` of those that changed under H*-L* went
    into or out of that group. `ci` is for ITA's share minus H*-L*'s: 95%, resampling people.
    """

    name: str
    n: int
    lost: int
    ita: float | None
    hl: float | None
    implausible: int
    ci: tuple[float, float] | None

    @property
    def verdict(self) -> str:
        if self.ita is None or self.hl is None:
            return f"{self.name}: no face could be measured under both lights."
        if self.ci is None:
            finding = "Too few people to say which is steadier."
        elif self.ci[0] > 0:
            finding = "H*-L* is steadier, as the paper claims."
        elif self.ci[1] < 0:
            finding = "ITA is steadier, against the paper's claim."
        else:
            finding = "Neither is clearly steadier."
        return (
            f"{self.name}: {self.ita:.1%} of faces change group under ITA and {self.hl:.1%} under "
            f"H*-L*. {finding}"
        )


@dataclass(frozen=True)
class Lighting:
    """`by_tone` divides the faces by their L* under the reference light."""

    source: str
    faces: int
    people: int
    rules: Rules
    by_light: list[Changes]
    by_kind: list[Changes]
    by_tone: list[Changes]
    overall: Changes

    def to_dict(self) -> dict[str, Any]:
        """What `trustskin lighting --json` prints."""

        def plain(changes: Changes) -> dict[str, Any]:
            return asdict(changes) | {"ci": changes.ci and list(changes.ci)}

        return {
            "version": __version__,
            "source": self.source,
            "faces": self.faces,
            "people": self.people,
            "rules": self.rules.to_dict(),
            "by_light": [plain(each) for each in self.by_light],
            "by_kind": [plain(each) | {"verdict": each.verdict} for each in self.by_kind],
            "by_tone": [plain(each) for each in self.by_tone],
            "overall": plain(self.overall) | {"verdict": self.overall.verdict},
        }


def judge_lighting(trials: Trials, rules: Rules, seed: int = 0) -> Lighting:
    measured = ~np.isnan(trials.after.lightness)
    before = assign_groups(trials.before, rules).methods
    after = assign_groups(trials.after, rules).methods
    moved = {name: before[name].codes != after[name].codes for name in ("ita", "hl")}
    implausible = before["hl"].members(IMPLAUSIBLE) != after["hl"].members(IMPLAUSIBLE)
    people = int(trials.person.max()) + 1
    draws = np.random.default_rng(seed).exponential(size=(RESAMPLES, people))

    def changes(name: str, members: np.ndarray) -> Changes:
        counted = members & measured
        n, lost = int(counted.sum()), int((members & ~measured).sum())
        if not n:
            return Changes(name, 0, lost, None, None, 0, None)
        totals, ita, hl = (
            np.bincount(trials.person[counted & flags], minlength=people)
            for flags in (counted, moved["ita"], moved["hl"])
        )
        ci = None
        if np.count_nonzero(totals) >= FEWEST_PEOPLE:
            low, high = np.quantile(draws @ (ita - hl) / (draws @ totals), (0.025, 0.975))
            ci = float(low), float(high)
        shares = float(ita.sum() / n), float(hl.sum() / n)
        return Changes(name, n, lost, *shares, int((implausible & counted).sum()), ci)

    exposed = np.array([light.exposure_ev != 0 for light in trials.lights])[trials.light]
    tinted = np.array([light.kelvin != D65_KELVIN for light in trials.lights])[trials.light]
    kinds = {
        "Exposure": exposed & ~tinted,
        "Colour temperature": tinted & ~exposed,
        "Both at once": exposed & tinted,
    }
    return Lighting(
        trials.source,
        int(trials.face.max()) + 1,
        people,
        rules,
        [changes(light.name, trials.light == at) for at, light in enumerate(trials.lights)],
        [changes(name, members) for name, members in kinds.items() if members.any()],
        [
            changes(name, members)
            for name, members in lightness_thirds(trials.before.lightness).items()
        ],
        changes("Every change", np.ones(len(measured), dtype=bool)),
    )
