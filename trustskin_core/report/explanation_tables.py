"""Tables of attention, faithfulness and the probe."""

from collections.abc import Iterator, Mapping

from trustskin_core.explanations.attention import REGION_TITLES, Attention
from trustskin_core.explanations.faithfulness import Faithfulness
from trustskin_core.explanations.probe import ByDirection, Probe
from trustskin_core.explanations.readings import ByOutcome, Means, Readings
from trustskin_core.fairness.audit import MethodAudit
from trustskin_core.output.table import Cell, Estimate, Table
from trustskin_core.stats.means import Mean
from trustskin_core.study.experiments import DELETED, DIRECTIONS, HUE_STEP, LIGHTNESS_STEP
from trustskin_core.study.maps import map_title

EVERYONE = "Everyone"


def attention_table(
    found: Attention, method: MethodAudit, groups: Mapping[str, ByOutcome] | None = None
) -> Table:
    """`groups` is `found.readings.by_group(method)`, for a caller who has it already."""
    groups = groups or found.readings.by_group(method)
    even, empty = found.even_by_group(method), found.empty_by_group(method)
    everyone = {key: sum(each[key] for each in empty.values()) for key in found.readings.overall}
    blocks = [(group, means, even[group], empty[group]) for group, means in groups.items()]
    rows: list[list[Cell]] = []
    for group, by_outcome, areas, blank in (
        *blocks,
        (EVERYONE, found.readings.overall, found.even, everyone),
    ):
        for outcome, name, means in _outcomes(group, by_outcome):
            rows.append([name, means["spread"].n, blank[outcome], *map(_cell, means.values())])
        if None not in areas.values():
            rows.append([f"{group}, an even map", None, None, *areas.values(), 1.0])
    return Table(
        f"attention-{found.method}-{method.grouping.title}",
        f"Attention by {method.title} group ({found.title})",
        ["Faces", "Maps", "Empty", *REGION_TITLES.values(), "Spread"],
        rows,
        "Mean share of each map on each region. An even map's shares are the regions' areas. "
        "Spread is the share of the crop that a map effectively covers. Empty maps are in no mean. "
        f"{_intervals(found.readings)} Attention differs by emotion, so groups can differ by class "
        "mix alone.",
    )


def faithfulness_table(found: Faithfulness, method: MethodAudit) -> Table:
    blocks = [*found.readings.by_group(method).items(), (EVERYONE, found.readings.overall)]
    return Table(
        f"faithfulness-{found.method}-{method.grouping.title}",
        f"Faithfulness by {method.title} group ({map_title(found.method)})",
        ["Faces", "Tested", "Fall by the map", "Fall at random", "Gain"],
        [
            [name, means["gain"].n, *(_cell(each, signed=True) for each in means.values())]
            for group, by_outcome in blocks
            for _, name, means in _outcomes(group, by_outcome)
        ],
        f"The fall in the predicted class's probability, averaged over blurring {DELETED[0]}% to "
        f"{DELETED[-1]}% of the crop. A faithful map has a gain above 0. "
        + _intervals(found.readings),
    )


def probe_table(found: Probe) -> Table:
    rows: list[list[Cell]] = []
    for way, means in found.overall.items():
        flips = found.flips[way]
        rows.append(
            [
                way.capitalize(),
                _cell(means["skin"]),
                _cell(means["control"]),
                _cell(means["excess"], signed=True),
                _cell(means["accuracy_change"], signed=True),
                "{} to {} ({:,})".format(*flips[0]) if flips else None,
                "{:.1f}, {:.1f}".format(
                    *(found.sizes[f"{way}_{at}"] for at in ("skin", "control"))
                ),
            ]
        )
    return Table(
        "probe",
        f"Share of {len(found.faces):,} predictions that flip",
        [
            *("Direction", "Skin edit", "Control", "Excess", "Change in accuracy"),
            *("Commonest flip", "ΔE: skin, control"),
        ],
        rows,
        f"The skin is moved by {LIGHTNESS_STEP} L* or {HUE_STEP}° of hue, and the control is a "
        f"change of that size outside the skin. {_intervals(found.sample)} Those of the excess "
        "hold for all directions together.",
    )


def flips_by_emotion(found: Probe) -> Table:
    return _flips("probe-emotions", "the emotion first predicted", "Emotion", found.by_emotion)


def flips_by_group(found: Probe, method: MethodAudit) -> Table:
    name = f"probe-{method.grouping.title}"
    return _flips(name, f"{method.title} group", "Group", found.by_group(method))


def _flips(name: str, by: str, corner: str, found: Mapping[str, ByDirection]) -> Table:
    return Table(
        name,
        f"Share that flip, by {by}",
        [corner, "Edit", "Faces", *(way.capitalize() for way in DIRECTIONS)],
        [
            [key, edit, ways["darker"][edit].n, *(_cell(each[edit]) for each in ways.values())]
            for key, ways in found.items()
            for edit in ("skin", "control")
        ],
    )


def _intervals(readings: Readings) -> str:
    count, how = readings.headcount, "allow for several photos of one person"
    if count.without_subject:
        how = f"{how} where a subject is given" if count.people else "take photos as independent"
    return f"The 95% intervals rest on {readings.size}, and {how}."


def _outcomes(group: str, by_outcome: ByOutcome) -> Iterator[tuple[str, str, Means]]:
    for outcome, means in by_outcome.items():
        yield outcome, group if outcome == "all" else f"{group}, {outcome}", means


def _cell(mean: Mean, *, signed: bool = False) -> Estimate:
    return Estimate(mean.value, mean.ci, signed=signed)
