"""Whether a data set is skewed, in sentences. The first can stand alone."""

from trustskin_core.errors import Message, counted
from trustskin_core.output.table import p_text
from trustskin_core.output.units import in_percent, in_points, points_range
from trustskin_core.questions.answer.basis import ATTRIBUTE, PHOTOS, Basis
from trustskin_core.questions.answer.finding import GAP, TOO_FEW, WITHHELD
from trustskin_core.questions.dataset.finding import DataFinding
from trustskin_core.questions.dataset.skew import USABLE, Difference
from trustskin_core.questions.dataset.splits import Shift, Splits
from trustskin_core.stats.draws import ALPHA
from trustskin_core.tables.targets import PRESENT

_MOST_NAMED = 5


def sentences(found: DataFinding) -> list[str]:
    if found.verdict == WITHHELD:
        return ["There is no verdict on this data set.", Message(found.reason).cause]
    said = [*on_labels(found), _on_groups(found)]
    if found.splits and (shifted := on_splits(found, found.splits)):
        said.append(shifted)
    said += found.choice.sentences
    if found.exploratory:
        said.append("These rules are exploratory, so confirm the result on other faces.")
    return said


def opening(basis: Basis, title: str) -> str:
    if basis.about == PHOTOS:
        return f"This is about photos, not skin: by {title},"
    return f"By {basis.by}," if basis.about == ATTRIBUTE else "By skin tone,"


def faces_of(basis: Basis, group: str) -> str:
    if basis.about == PHOTOS:
        return f"photos that measure {group}"
    return f"faces in the group {group}" if basis.about == ATTRIBUTE else f"{group} faces"


def size_of(lead: Difference, p_value: float, more: str = "") -> str:
    return (
        f"{in_points(lead.value)} (95% interval {points_range(lead.ci)}, {more}{p_text(p_value)})"
    )


def on_labels(found: DataFinding) -> list[str]:
    skew, lead, start = found.skew, found.skew.difference, opening(found.basis, found.skew.title)
    if found.verdict == TOO_FEW or not lead or not skew.label or skew.p_value is None:
        return [
            f"{start} there are too few faces to tell if the labels are skewed ({found.reason})."
        ]
    high, low = (skew.shares[group][skew.label] or 0 for group in (lead.higher, lead.lower))
    shares = (
        f"{_percent(high)} of {faces_of(found.basis, lead.higher)} {_labelled(found, skew.label)}, "
        f"against {_percent(low)} of {faces_of(found.basis, lead.lower)}"
    )
    size = size_of(lead, skew.p_value, f"Cramér's V = {skew.cramers_v:.2f}, ")
    dark = skew.shares.get("Dark", {}).get(skew.label)
    if dark is not None and "Dark" not in (lead.higher, lead.lower):
        size += f", with Dark at {_percent(dark)}"
    if found.verdict == GAP:
        return [f"{start} the labels are skewed: {shares}.", f"The difference is {size}."]
    return [f"{start} the labels show no skew beyond chance.", f"{shares}, a difference of {size}."]


def _labelled(found: DataFinding, label: str) -> str:
    if found.target:
        return f"{'show' if label == PRESENT else 'lack'} {found.target}"
    return f"are labelled {label}"


def _on_groups(found: DataFinding) -> str:
    skew = found.skew
    groups = [*skew.group_shares.items()]
    if len(groups) > _MOST_NAMED:
        groups = sorted(groups, key=lambda each: -each[1])[:: len(groups) - 1]
    *most, last = (f"{_percent(share)} {group}" for group, share in groups)
    listed = f"{', '.join(most)} and {last}" if most else last
    if len(groups) < len(skew.faces):
        listed = f"in {len(skew.faces)} groups, from {most[0]} to {last}"
    faces = counted(sum(skew.faces.values()), "labelled face")
    faces += "" if skew.ungrouped else found.headcount.of_people
    faces += f" in the split {found.split!r}" if found.split else ""
    said = f"The {faces} are {'about ' if skew.coverage else ''}{listed}"
    if lacking := [
        each.lacks for row in skew.cells.values() for each in row.values() if each.lacks
    ]:
        more = counted(sum(lacking), "more face")
        return f"{said}, and it takes {more} for each group to have {USABLE} with each label."
    return f"{said}, and each group has at least {USABLE} with each label."


def _percent(share: float) -> str:
    """A small group is never rounded to nothing."""
    return "under 0.1%" if 0 < share < 0.0005 else in_percent(share)


def on_splits(found: DataFinding, splits: Splits) -> str:
    def worded(shift: Shift) -> str:
        faces = faces_of(found.basis, shift.group)
        if shift.label is None:
            start = f"{faces} are {_percent(shift.high)} of {shift.higher!r}"
        else:
            start = f"{_percent(shift.high)} of {faces} {_labelled(found, shift.label)}"
            start += f" in {shift.higher!r}"
        rest = f"{_percent(shift.low)} {'of' if shift.label is None else 'in'} {shift.lower!r}"
        return f"{start}, against {rest} ({p_text(shift.p_value)})"

    tested = [each for each in (splits.in_groups, splits.in_labels) if each]
    if real := [worded(each) for each in tested if each.p_value < ALPHA]:
        return f"The splits differ: {', and '.join(real)}."
    if not tested:
        return ""
    return (
        "The splits show no difference beyond chance in the groups' shares or in a group's labels "
        f"({p_text(min(each.p_value for each in tested))})."
    )
