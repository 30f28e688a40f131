"""How one figure changes from one model to another, and the sentence that says so."""

from dataclasses import dataclass, field

from trustskin_core.cohorts.ends import Ends
from trustskin_core.cohorts.evidence import THIN_GROUP
from trustskin_core.output.json_values import not_in_json
from trustskin_core.stats.intervals import Interval


@dataclass(frozen=True)
class Change:
    """`change` is `second` minus `first`, with its paired 95% interval. None where undefined.

    A gap has its `ends` under each model. `n` counts the fewest faces that either figure rests on,
    and `on` says in words which faces the overall accuracy covers.
    """

    subject: str = not_in_json()
    first: float | None = None
    second: float | None = None
    change: float | None = None
    ci: Interval | None = None
    n: int | None = None
    ends: tuple[Ends, Ends] | None = None
    on: str = not_in_json(default="")
    too_few_faces: bool = field(init=False)
    verdict: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "too_few_faces", self.n is not None and self.n < THIN_GROUP)
        object.__setattr__(self, "verdict", self._verdict())

    def _verdict(self) -> str:
        if self.ci is None:
            return f"The {self.subject} is undefined, so its change is too."
        low, high = self.ci
        shown = low > 0 or high < 0
        sentence = (
            f"The {self.subject} {'rises' if low > 0 else 'falls' if shown else 'goes'} "
            f"from {self.first:.3f} to {self.second:.3f}{self.on} "
            f"(95% interval of the change {low:+.3f} to {high:+.3f})"
        )
        if self.too_few_faces:
            sentence += f", but there are too few faces to {'rely on that' if shown else 'tell'}"
            if self.ends:
                sentence += f": {min(self.ends, key=lambda each: each.n).thinnest}"
        elif not shown:
            sentence += ", which does not show a real change"
        if not self.ends:
            return f"{sentence}."
        old, new = (each.ranking for each in self.ends)
        if old == new:
            return f"{sentence}. Under both models {old}."
        return f"{sentence}. Under the first model {old}, and under the second {new}."
