"""What the data say about one gap, and the sentences that say it."""

from dataclasses import dataclass, field

from trustskin_core.errors import counted
from trustskin_core.output.json_values import not_in_json
from trustskin_core.output.table import THIN_CELL, p_text
from trustskin_core.output.units import in_points, points_range
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.gaps import GAPS, PARITY, Gap
from trustskin_core.stats.intervals import Interval

THIN_GROUP = 30
FEW_PEOPLE = 10


@dataclass(frozen=True)
class ClassEvidence:
    """One class's gap. Both the interval and the p-value allow for having tested every class."""

    ci: Interval | None = None
    p_adjusted: float | None = None
    significant: bool = False


@dataclass(frozen=True)
class Contrast:
    """Two groups, on one class if the gap has classes, with the figures that belong to them.

    `value` is how far `better` leads. For accuracy, it is the lead at a common class mix. `n` is
    the size of the smaller of the two, on that class if there is one. `clarity` is the test's
    statistic over its critical value, and ranks contrasts that have the same p-value. Without
    `own_p`, the p-value is that of a clearer pair, and stands for the whole gap.
    """

    better: str
    worse: str
    class_name: str | None
    value: float
    ci: Interval
    p_value: float
    n: int
    false_positives: bool
    clarity: float = not_in_json()
    own_p: bool = not_in_json(default=True)

    @property
    def rank(self) -> tuple[float, float]:
        """The clearest contrast has the lowest rank."""
        return self.p_value, -self.clarity


@dataclass(frozen=True)
class Evidence:
    """A gap with its uncertainty. The numbers are None where the gap is undefined.

    Attributes:
        headline: The two groups that differ most clearly, which the verdict is about. For a gap
            in accuracy that could be chance, they are the two that lie furthest apart.
            It is None where no class has enough faces in two groups. The p-values are then those
            of the small cells, and give no verdict.
        least_certain: For such a gap in accuracy, the two groups whose interval reaches furthest.
        p_unadjusted: The p-value of this gap's test alone. `p_value` allows for the whole family.
        widest_real: The widest difference that is more than chance, or 0.
        chance: A fair model's median gap.
        common_mix: The gap if all groups had the pooled mix of the classes that they share.
        n: The size of the smaller of the best and the worst group.
        shortage: Which group is too small for a verdict, as a clause.
        withheld: Whether the input is in too much doubt for any verdict.
        provisional: Whether these figures do not yet allow for people with several photos.
        of_photos: Whether the groups say more about the photos than about the people in them.
        effective: Whether the sizes are what guided ratings are worth, and not counts.
    """

    name: str
    gap: Gap
    ci: Interval | None = None
    p_value: float | None = None
    headline: Contrast | None = None
    least_certain: Contrast | None = None
    p_unadjusted: float | None = None
    widest_real: float = 0
    chance: float | None = None
    common_mix: float | None = None
    n: int | None = None
    per_class: dict[str, ClassEvidence] = field(default_factory=dict)
    shortage: str | None = None
    withheld: bool = False
    exploratory: bool = False
    provisional: bool = False
    of_photos: bool = False
    effective: bool = False

    @property
    def significant(self) -> bool:
        return self.headline is not None and self.headline.p_value < ALPHA and not self.withheld

    @property
    def too_few_faces(self) -> bool:
        return self.n is not None and (self.headline is None or self.shortage is not None)

    @property
    def is_of_widest(self) -> bool:
        """Whether the verdict is about the same groups and class as the gap's value."""
        pair, gap = self.headline, self.gap
        ends = pair and (pair.better, pair.worse, pair.class_name)
        return not gap.value or ends == (gap.best, gap.worst, gap.class_name)

    @property
    def standing(self) -> str:
        """The verdict in a few words."""
        if self.gap.value is None:
            return "Undefined"
        if self.withheld:
            return "Withheld"
        if self.significant:
            return "To be confirmed" if self.exploratory else "More than chance"
        return "Too few faces" if self.too_few_faces else "Could be chance"

    @property
    def verdict(self) -> str:
        noun, pair = GAPS[self.name].noun, self.headline
        if self.gap.value is None:
            return f"The {noun} gap is undefined, because no two groups have faces to compare."
        if self.name == PARITY:
            return (
                f"The {noun} gap has no verdict, because even a perfect model has one where the "
                "groups' labels differ."
            )
        if self.withheld:
            return f"The verdict on the {noun} gap is withheld, for the reason in the answer."
        if pair is None:
            return (
                f"There are too few faces to judge the {noun} gap: no two groups have {THIN_CELL} "
                "faces of the same class."
            )
        said = self._real(pair) if self.significant else self._doubtful(pair)
        if self.provisional:
            said += " (provisional: photos of one person still count as independent)"
        return f"{said}.{self._widest()}"

    def ranking(self, pair: Contrast) -> str:
        """Which group does better, as a clause."""
        if not pair.value:
            return f"{pair.better} and {pair.worse} are level"
        return self._ranking(pair.better, pair.worse)

    def _ranking(self, better: str | None, worse: str | None) -> str:
        if self.of_photos:
            return f"photos that measure {better} do better than those that measure {worse}"
        return f"{better} does better than {worse}"

    def _gap_of(self, pair: Contrast) -> str:
        where = " at a common class mix" if self.name == "accuracy" else ""
        if pair.class_name is not None:
            rate = "false " if pair.false_positives and self.name != "fpr" else ""
            where = f" (on {rate}{pair.class_name}, n = {pair.n:,})"
        return f"{GAPS[self.name].noun} gap of {in_points(pair.value)}{where}"

    def _real(self, pair: Contrast) -> str:
        sentence = (
            f"Here {self.ranking(pair)}, by more than chance and class mix explain "
            f"({p_text(pair.p_value)}): their {self._gap_of(pair)} has a 95% interval of "
            f"{points_range(pair.ci)}"
        )
        if self.exploratory:
            sentence += ", but these rules are exploratory, so confirm it on other faces"
        return sentence

    def _doubtful(self, pair: Contrast) -> str:
        assert self.ci is not None
        true_gap = "the true gap on some class" if pair.class_name else "the true gap"
        rest = f"{true_gap} may be as large as {in_points(self.ci[1])}"
        if self.shortage:
            rest = f"there are too few faces to tell, since {self.shortage}: {rest}"
        return (
            f"Here {self.ranking(pair)}{', but' if pair.value else ':'} the {self._gap_of(pair)} "
            f"could be due to chance ({p_text(pair.p_value)}), and {rest}"
        )

    def _widest(self) -> str:
        gap = self.gap
        if self.is_of_widest or self.n is None or gap.value is None:
            return ""
        where = f"on {gap.class_name}, " if gap.class_name else ""
        faces = ("ratings worth " if self.effective else "") + counted(self.n, "face")
        return (
            f" The widest gap is {in_points(gap.value)} ({where}{faces} in the smaller "
            f"group), where {self._ranking(gap.best, gap.worst)}."
        )
