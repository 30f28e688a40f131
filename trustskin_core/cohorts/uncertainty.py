"""Intervals and tests for one grouping. Nothing is computed until it is asked for.

Accuracy and each class's recall are tested as one family, and every gap's p-value allows for that
family. So a gap has the same p-value in the answer as in any table. Where the answer is
the clearest `among` several groupings, they allow for that too (Bonferroni).
"""

from dataclasses import dataclass

import numpy as np

from trustskin_core.cohorts.evidence import (
    FEW_PEOPLE,
    THIN_GROUP,
    ClassEvidence,
    Contrast,
    Evidence,
)
from trustskin_core.compute import cached, lazy
from trustskin_core.errors import counted
from trustskin_core.output.table import THIN_CELL
from trustskin_core.stats.cube import accuracy_leads, at_common_mix
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.gaps import (
    CLASS_RATES,
    GAP_TITLES,
    GAPS,
    OTHER_GAPS,
    PARITY,
    Gap,
    find_gaps,
    gap_scores,
    higher_is_better,
    widest,
)
from trustskin_core.stats.intervals import (
    Interval,
    MetricIntervals,
    interval,
    lead_bounds,
    metric_intervals,
)
from trustskin_core.stats.metrics import Margins, Metrics, defined
from trustskin_core.stats.resampling import Resamples, right_answers
from trustskin_core.stats.significance import Significance, agreeing, in_family, share_at_least
from trustskin_core.tables.names import real_classes
from trustskin_core.tables.targets import PRESENT, UNIT_CLASSES
from trustskin_core.tone.groups import Grouping

FAMILY = ("accuracy", "eod")


@dataclass(frozen=True)
class WorstGroup:
    """The lowest accuracy among the groups. `ci` is for the lowest, whichever group has it."""

    group: str
    accuracy: float
    n: int
    ci: Interval | None


@dataclass(frozen=True, eq=False)
class Uncertainty:
    grouping: Grouping
    classes: tuple[str, ...]
    resamples: Resamples
    exploratory: bool = False
    provisional: bool = False
    of_photos: bool = False
    withheld: bool = False
    among: int = 1

    @property
    def gaps(self) -> dict[str, Evidence]:
        """The paper's four gaps."""
        return {name: self.gap(name) for name in GAP_TITLES}

    @property
    def other_gaps(self) -> dict[str, Evidence]:
        return {name: self.gap(name) for name in OTHER_GAPS}

    @cached(len(GAPS))
    def gap(self, name: str) -> Evidence:
        gap = find_gaps(self._observed.counts, self.grouping.compared, self.classes, [name])[name]
        if gap.value is None:
            unknown = dict.fromkeys(gap.per_class, ClassEvidence())
            return Evidence(name, gap, per_class=unknown, exploratory=self.exploratory)
        bounds, step = (
            lead_bounds(name, self.resamples, self._compared, self.among),
            len(self.classes),
        )
        contrasts, widest_real = self._contrasts(name, bounds)
        least_certain = contrasts.pop() if name == "accuracy" and contrasts[1:] else None
        headline = min(contrasts, key=lambda each: each.rank, default=None)
        per_class, thin = {}, {} if headline else self._thin_p_values(name, gap)
        for at, (label, value) in enumerate(gap.per_class.items()):
            own = [each for each in contrasts if each.class_name == label]
            pair = min(own, key=lambda each: each.rank, default=None)
            ci = _range_interval(bounds[..., at::step], value, pair)
            real = pair is not None and pair.p_value < ALPHA and not self.withheld
            per_class[label] = ClassEvidence(ci, pair.p_value if pair else thin.get(label), real)
        p_value = headline.p_value if headline else min(thin.values())
        common = Metrics(at_common_mix(self._observed.counts))
        return Evidence(
            name,
            gap,
            ci=_range_interval(bounds, gap.value, headline),
            p_value=p_value,
            headline=headline,
            least_certain=least_certain,
            p_unadjusted=self.p_unadjusted(name) if headline else p_value,
            widest_real=widest_real,
            chance=max(test.chance for test in self._tests(name)),
            common_mix=defined(widest(gap_scores(name, common))),
            n=self._smaller_group(name, gap),
            per_class=per_class,
            shortage=self.shortage,
            withheld=self.withheld,
            exploratory=self.exploratory,
            provisional=self.provisional,
            of_photos=self.of_photos,
        )

    def p_unadjusted(self, gap: str) -> float:
        """The p-value of one gap's test, which does not allow for the family."""
        return max(test.p_value for test in self._tests(gap))

    @property
    def shortage(self) -> str | None:
        """Which group is too small to show that there is no gap, as a clause.

        Any group but Dark may be empty. An audit of skin tone without Dark has missed its point.
        """
        sizes = dict(
            zip(self.grouping.compared, self._worth("accuracy")[:, 0].tolist(), strict=True)
        )
        faces = dict(zip(sizes, self._observed.n.tolist(), strict=True))
        small = [name for name, n in sizes.items() if n < THIN_GROUP]
        if small := [name for name in small if faces[name] or name == "Dark"]:
            name = "Dark" if "Dark" in small else min(small, key=sizes.__getitem__)
            if sizes[name] < round(faces[name]):
                return f"the ratings of {name} are worth {counted(sizes[name], 'face')}"
            return f"{name} has {counted(sizes[name], 'face') if sizes[name] else 'no faces'}"
        if set(real_classes(self.classes)) <= set(UNIT_CLASSES):
            # Accuracy about a rare unit is high whether or not the model ever finds it.
            having = self._worth("eod")[:, np.array(self.classes) == PRESENT].sum(axis=1)
            for name, n in reversed([*zip(sizes, having.tolist(), strict=True)]):
                if faces[name] and n < THIN_CELL:
                    verb = "has" if sizes[name] >= round(faces[name]) else "has ratings worth"
                    return f"{name} {verb} {counted(n, 'face')} with the unit present"
        if people := self.resamples.people:
            for name, effective in zip(sizes, people.effective[self._compared], strict=True):
                if effective < FEW_PEOPLE:
                    return f"most faces in {name} are of only a few people"
        return None

    @lazy
    def by_group(self) -> dict[str, MetricIntervals]:
        intervals = metric_intervals(self.resamples, self.classes)
        return dict(zip(self.grouping.names, intervals, strict=True))

    @property
    def accuracies(self) -> dict[str, Interval | None]:
        """Each group's interval for accuracy, without computing those of the other metrics."""
        bounds = self.resamples.bounds(right_answers, ALPHA)[..., 0].T
        return dict(zip(self.grouping.names, map(interval, bounds), strict=True))

    @property
    def worst_group(self) -> WorstGroup | None:
        observed = self._observed
        if not observed.n.any():
            return None
        at = int(np.nanargmin(observed.accuracy))
        bounds = self.resamples.bounds(right_answers, ALPHA / np.count_nonzero(observed.n))
        return WorstGroup(
            self.grouping.compared[at],
            float(observed.accuracy[at]),
            round(observed.n[at]),
            interval(np.nanmin(bounds[:, self._compared, 0], axis=1)),
        )

    @property
    def _compared(self) -> np.ndarray:
        return np.array([name in self.grouping.compared for name in self.grouping.names])

    @property
    def _observed(self) -> Metrics:
        return Metrics(self.resamples.cube[self._compared])

    @lazy
    def _fair_models(self) -> list[Margins]:
        return self.resamples.fair_models(self._compared)

    @cached(len(GAPS))
    def _tests(self, name: str) -> list[Significance]:
        """The test by face and, where people repeat, the test by person.

        Demographic parity ignores the labels, so its tests merge them.
        """
        if name == PARITY:
            stacks = self.resamples.fair_models(self._compared, labels=False)
        else:
            stacks = self._fair_models
        trials = self._faces(name) if name in CLASS_RATES else None
        return [Significance.of(self._fair_scores(name, stack), trials) for stack in stacks]

    def _fair_scores(self, name: str, stack: Margins) -> np.ndarray:
        return self.resamples.fair_scores(name, stack, self._compared)

    def _faces(self, name: str) -> np.ndarray:
        """The faces behind each score, as `[group, column]`, and 0 if they are too few to test."""
        trials = self._worth(name)
        return np.where(trials >= THIN_CELL, trials, 0) if name in CLASS_RATES else trials

    def _worth(self, name: str) -> np.ndarray:
        return self.resamples.worth(CLASS_RATES.get(name, right_answers))[self._compared]

    def _thin_p_values(self, name: str, gap: Gap) -> dict[str, float]:
        """Each class's p-value where none has enough faces to be in the family."""
        tests = [Significance.of(self._fair_scores(name, stack)) for stack in self._fair_models]
        found = [share_at_least(each.largest, each.deviations.max(axis=(0, 1))) for each in tests]
        by_class = np.max(found, axis=0).reshape(-1, len(self.classes)).min(axis=0).tolist()
        pairs = zip(self.classes, by_class, strict=True)
        return {label: p_value for label, p_value in pairs if gap.per_class[label] is not None}

    def _contrasts(self, name: str, bounds: np.ndarray) -> tuple[list[Contrast], float]:
        """Each column's clearest pair of groups, and the widest lead that is more than chance.

        Where accuracy's gap could be chance, it has two pairs instead: the widest, and the one
        whose interval reaches furthest.

        Arrays are `[better group, worse group, column]`. Only what every test supports is claimed.
        """
        signs = np.where(higher_is_better(name, len(self.classes)), 1, -1)
        scores, behind = gap_scores(name, self._observed) * signs, self._faces(name)
        leads, bounds = scores[:, None] - scores, np.where(signs > 0, bounds, bounds.swapaxes(1, 2))
        if name == "accuracy":
            adjusted, stretch = (each[..., None] for each in accuracy_leads(self._observed.counts))
            leads, bounds = adjusted, adjusted + (bounds - leads) * stretch
        faces = np.minimum(behind[:, None], behind) * ~np.eye(len(behind), dtype=bool)[..., None]
        tests, families = self._tests(name), zip(*map(self._tests, FAMILY), strict=True)
        p_values = np.max(
            [
                in_family(share_at_least(test.largest, signs * test.deviations), family)
                for test, family in zip(tests, families, strict=True)
            ],
            axis=0,
        )
        p_values = np.minimum(p_values * self.among, 1)
        p_values[~(leads > 0)] = 1
        clarity = np.min([signs * test.deviations / test.critical for test in tests], axis=0)
        open_to, found = (faces > 0) & (leads >= 0), []

        def contrast(better: int, worse: int, column: int, p_value: float) -> Contrast:
            at, label = (better, worse, column), self.classes[column % len(self.classes)]
            low, high = (float(side[at].clip(-1, 1)) for side in bounds)
            return Contrast(
                better=self.grouping.compared[better],
                worse=self.grouping.compared[worse],
                class_name=label if name in CLASS_RATES else None,
                value=min(float(leads[at]), 1),
                ci=agreeing((low, high), float(leads[at]), p_value),
                p_value=p_value,
                n=int(faces[at]),
                false_positives=bool(signs[column] < 0),
                clarity=float(clarity[at]),
                own_p=bool(p_values[at] == p_value),
            )

        for column in np.flatnonzero(open_to.any(axis=(0, 1))).tolist():
            pairs = np.nonzero(open_to[..., column])
            own = [each[..., column][pairs] for each in (-clarity, p_values)]
            chosen, p_value = [np.lexsort(own)[0]], float(own[1].min())
            if name == "accuracy" and p_value >= ALPHA:
                chosen = [each[..., column][pairs].argmax() for each in (leads, bounds[1])]
            found += [contrast(pairs[0][at], pairs[1][at], column, p_value) for at in chosen]
        return found, float(leads[open_to & (p_values < ALPHA)].max(initial=0))

    def _smaller_group(self, name: str, gap: Gap) -> int:
        ends = [name in (gap.best, gap.worst) for name in self.grouping.compared]
        if gap.class_name is None:
            return int(self._worth(name)[ends].min())
        columns = slice(self.classes.index(gap.class_name), None, len(self.classes))
        scores = gap_scores(name, self._observed)[ends, columns]
        trials = self._worth(name)[ends, columns]
        return int(trials[:, np.nanargmax(np.ptp(scores, axis=0))].min())


def _range_interval(
    bounds: np.ndarray, value: float | None, pair: Contrast | None
) -> Interval | None:
    """The interval of the widest among these leads, which agrees with the verdict on `pair`."""
    ci = interval(np.fmax.reduce(bounds.reshape(2, -1), axis=1).clip(0, 1))
    if ci is None or value is None:
        return None
    return agreeing(ci, min(value, pair.value), pair.p_value) if pair else (0.0, ci[1])
