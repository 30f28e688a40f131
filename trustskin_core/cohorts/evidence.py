"""What the data say about one gap, and the sentences that say it."""

from dataclasses import dataclass, field

from trustskin_core.errors import counted
from trustskin_core.output.table import THIN_CELL, p_text
from trustskin_core.stats.draws import ALPHA
from trustskin_core.stats.gaps import GAPS, PARITY, Gap
from trustskin_core.stats.intervals import Interval

THIN_GROUP = 30


@dataclass(frozen=True)
class ClassEvidence:
    """One class's gap. Both the interval and the p-value allow for having tested every class."""

    ci: Interval | None = None
    p_adjusted: float | None = None

    @property
    def significant(self) -> bool:
        return self.p_adjusted is not None and self.p_adjusted < ALPHA


@dataclass(frozen=True)
class Contrast:
    """Two groups, on one class if the gap has classes, with the figures that belong to them.

    `value` is how far `better` leads. It is negative where that group leads only once class mix is
    allowed for. `n` is the size of the smaller of the two, on that class if there is one.
    """

    better: str
    worse: str
    class_name: str | None
    value: float
    ci: Interval
    p_value: float
    n: int
    false_positives: bool = False


@dataclass(frozen=True)
class Evidence:
    """A gap with its uncertainty. The numbers are None where the gap is undefined.

    `p_value` is for any two groups, on any class, and comes from `clearest`. `headline` is what
    the verdict is about, and is None where every class has too few faces for one.

    `chance` is a fair model's median gap, and `common_mix` the gap if all groups had one class
    mix. `n` is the size of the smaller of the best and the worst group. `provisional` means that
    some people have several photos, and that these figures do not yet allow for it. `of_photos`
    means that the groups say more about the photos than about the people in them.
    """

    name: str
    gap: Gap
    ci: Interval | None = None
    p_value: float | None = None
    chance: float | None = None
    common_mix: float | None = None
    n: int | None = None
    clearest: Contrast | None = None
    headline: Contrast | None = None
    per_class: dict[str, ClassEvidence] = field(default_factory=dict)
    exploratory: bool = False
    provisional: bool = False
    of_photos: bool = False

    @property
    def significant(self) -> bool:
        return self.headline is not None and self.headline.p_value < ALPHA

    @property
    def too_few_faces(self) -> bool:
        return self.n is not None and (self.headline is None or self.headline.n < THIN_GROUP)

    @property
    def standing(self) -> str:
        """The verdict in a few words."""
        if self.p_value is None:
            return "Undefined"
        if self.significant:
            return "To be confirmed" if self.exploratory else "More than chance"
        return "Too few faces" if self.too_few_faces else "Could be chance"

    @property
    def verdict(self) -> str:
        """The verdict follows the p-value, which allows for class mix. The interval does not."""
        if self.ci is None or self.p_value is None:
            noun = GAPS[self.name].noun
            return f"The {noun} gap is undefined, because no two groups have faces to compare."
        if self.headline is None:
            first = (
                f"There are too few faces to judge the {GAPS[self.name].noun} gap: no two groups "
                f"have {THIN_CELL} behind the same emotion's rate"
            )
        elif self.significant:
            first = self._real(self.headline)
        else:
            first = self._doubtful(self.headline)
        if self.provisional:
            first += " (provisional: photos of one person still count as independent)"
        return " ".join(map(self.as_sentence, (first, *self._asides())))

    def as_sentence(self, clause: str) -> str:
        """A group's name keeps its own spelling, even at the start."""
        return f"{clause[0].upper() if self.of_photos else clause[0]}{clause[1:]}."

    def ranking(self, pair: Contrast) -> str:
        """Which group does better, as a clause."""
        if not pair.value and pair.p_value >= ALPHA:
            return f"{pair.better} and {pair.worse} are level"
        return self._ranking(pair.better, pair.worse, pair.class_name)

    def _ranking(self, better: str | None, worse: str | None, class_name: str | None) -> str:
        if self.of_photos:
            verb = f"are given {class_name} more often" if self.name == PARITY else "do better"
            return f"photos that measure {better} {verb} than those that measure {worse}"
        if self.name == PARITY:
            return f"{better} is given {class_name} more often than {worse}"
        return f"{better} does better than {worse}"

    def _gap_of(self, pair: Contrast) -> str:
        where = ""
        if pair.class_name is not None:
            rate = "false " if pair.false_positives and self.name != "fpr" else ""
            where = f" (on {rate}{pair.class_name}, n = {pair.n:,})"
        if pair.value < 0:
            where += ", which runs the other way before class mix is allowed for,"
        return f"{GAPS[self.name].noun} gap of {abs(pair.value):.3f}{where}"

    def _real(self, pair: Contrast) -> str:
        cause = "chance explains" if self.name == PARITY else "chance and class mix explain"
        low, high = pair.ci
        sentence = (
            f"{self.ranking(pair)}, by more than {cause} ({p_text(pair.p_value)}): their "
            f"{self._gap_of(pair)} has a 95% interval of {low:.3f} to {high:.3f}"
        )
        if self.exploratory:
            sentence += ", but these rules are exploratory, so confirm it on other faces"
        return sentence

    def _doubtful(self, pair: Contrast) -> str:
        assert self.ci is not None
        mixed = pair.ci[0] > 0 and self.name != PARITY
        cause = "chance or the groups' class mixes" if mixed else "chance"
        test = p_text(pair.p_value)
        if self._is_widest(pair):
            test += f"; a fair model typically shows {self.chance:.3f}"
        true_gap = "the true gap on some emotion" if pair.class_name else "the true gap"
        rest = f"{true_gap} may be as large as {self.ci[1]:.3f}"
        if self.too_few_faces:
            faces = counted(pair.n, "face")
            rest = f"with {faces} in the smaller group there are too few faces to tell: {rest}"
        return (
            f"{'Here' if self.of_photos else 'On these faces'} {self.ranking(pair)}"
            f"{', but' if pair.value else ':'} the {self._gap_of(pair)} could be due to {cause} "
            f"({test}), and {rest}"
        )

    def _is_widest(self, pair: Contrast | None) -> bool:
        return pair is not None and abs(pair.value) == self.gap.value

    def _asides(self) -> list[str]:
        """What the tables show and the headline does not, each with its own figures."""
        gap, clearest, found = self.gap, self.clearest, []
        assert self.n is not None
        if self.significant or not clearest or clearest.p_value >= ALPHA:
            clearest = None
        else:
            found.append(
                f"{self.ranking(clearest)} in the {self._gap_of(clearest)}, with "
                f"{p_text(clearest.p_value)}, but that is too few faces to rely on"
            )
        if gap.value and not self._is_widest(self.headline) and not self._is_widest(clearest):
            where = f"on {gap.class_name}, " if gap.class_name else ""
            thin = ", but that is too few faces to tell" if self.n < THIN_CELL else ""
            found.append(
                f"The widest gap is {gap.value:.3f} ({where}n = {self.n:,}), where "
                f"{self._ranking(gap.best, gap.worst, gap.class_name)}{thin}"
            )
        if self.name == PARITY and self.significant and self.common_mix is not None:
            found.append(
                "Even a perfect model has such a gap if the groups' class mixes differ: at a "
                f"common mix the widest is {self.common_mix:.3f}"
            )
        return found
