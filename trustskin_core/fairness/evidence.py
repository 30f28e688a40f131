"""What the data say about one gap, and the sentence that says it."""

from dataclasses import dataclass, field

from trustskin_core.errors import counted
from trustskin_core.fairness.draws import ALPHA
from trustskin_core.fairness.gaps import Gap
from trustskin_core.fairness.intervals import Interval

THIN_GROUP = 30
THIN_CELL = 10
GAP_NOUNS = {
    "f1": "macro F1",
    "accuracy": "accuracy",
    "tpr": "TPR",
    "eod": "equal-opportunity",
    "fpr": "false-positive-rate",
    "equalised_odds": "equalised-odds",
    "demographic_parity": "demographic-parity",
}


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
    """The two groups that differ most clearly, which need not be the two furthest apart."""

    higher: str
    lower: str
    class_name: str | None = None


@dataclass(frozen=True)
class Evidence:
    """A gap with its uncertainty. The numbers are None where the gap is undefined.

    `chance` is a fair model's median gap, and `common_mix` the gap if all groups had one class
    mix. `n` counts the faces behind the thinner of the gap's two ends. `provisional` means that
    some people have several photos, and that these figures do not yet allow for it.
    """

    name: str
    gap: Gap
    ci: Interval | None = None
    p_value: float | None = None
    chance: float | None = None
    common_mix: float | None = None
    n: int | None = None
    clearest: Contrast | None = None
    per_class: dict[str, ClassEvidence] = field(default_factory=dict)
    exploratory: bool = False
    provisional: bool = False

    @property
    def significant(self) -> bool:
        return self.p_value is not None and self.p_value < ALPHA

    @property
    def too_few_faces(self) -> bool:
        return self.n is not None and self.n < THIN_GROUP

    @property
    def verdict(self) -> str:
        """One sentence. It follows the p-value, which unlike the interval allows for class mix."""
        noun = GAP_NOUNS[self.name]
        if self.ci is None or self.p_value is None:
            return f"The {noun} gap is undefined, because no two groups have faces to compare."
        low, high = self.ci
        gap = f"{noun} gap of {self.gap.value:.3f}"
        if self.gap.class_name is not None:
            gap += f" (on {self.gap.class_name}, n = {self.n:,})"
        p = p_text(self.p_value)
        if self.significant and self.clearest:
            where = f" on {self.clearest.class_name}" if self.clearest.class_name else ""
            # Unnamed, the gap's own ends would be taken for the pair that was just named.
            if {self.clearest.higher, self.clearest.lower} != {self.gap.best, self.gap.worst}:
                gap += f", which is between {self.gap.best} and {self.gap.worst},"
            sentence = (
                f"The groups differ by more than chance and class mix explain ({p}), most clearly "
                f"{self.clearest.higher} against {self.clearest.lower}{where}, and the {gap} has "
                f"a 95% interval of {low:.3f} to {high:.3f}"
            )
            if self.exploratory:
                sentence += ", but these rules are exploratory, so confirm it on other faces"
        else:
            cause = "chance or the groups' class mixes" if low > 0 else "chance"
            thin = ""
            if self.too_few_faces and self.n is not None:
                thin = (
                    f"with {counted(self.n, 'face')} at one end there are too few faces to tell: "
                )
            sentence = (
                f"The {gap} could be due to {cause} ({p}; a fair model typically shows "
                f"{self.chance:.3f}), and {thin}the true gap may be as large as {high:.3f}"
            )
        if self.provisional:
            sentence += " (provisional: photos of one person still count as independent)"
        return sentence + "."


def p_text(p_value: float) -> str:
    """A p-value that is never rounded across the 0.05 line, nor to 0.

    >>> p_text(0.04995), p_text(1 / 1001), p_text(0.4)
    ('p = 0.049', 'p = 0.001', 'p = 0.400')
    """
    shown = min(p_value, ALPHA - 0.001) if p_value < ALPHA else p_value
    return "p < 0.001" if shown < 0.0005 else f"p = {shown:.3f}"
