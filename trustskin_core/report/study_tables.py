"""Which faces an audit covers, how they were grouped, and with what."""

from trustskin_core.errors import counted
from trustskin_core.fairness.audit import Audit
from trustskin_core.fairness.caveats import unpredicted_by_group
from trustskin_core.fairness.departures import departures
from trustskin_core.output.table import Cell, Share, Table
from trustskin_core.study.manifest import tool_versions, tools_text
from trustskin_core.study.provenance import ways_measured
from trustskin_core.tone.agreement import MEASUREMENT_ERROR, agreement, near_boundary


def funnel_table(result: Audit) -> Table:
    funnel, model = result.cohort.funnel, result.cohort.model
    steps = {"Found": funnel.found, f"In the split {result.split!r}": funnel.in_split}
    if model is None:
        steps["Measured"] = len(result.cohort.rows)
    else:
        if model.trained_on is not None:
            steps["Of people the model was not trained on"] = funnel.not_trained_on
        steps |= {
            "Labelled": funnel.labelled,
            "Predicted": funnel.predicted,
            "Measured": funnel.measured,
        }
        for each in result.methods.values():
            steps[f"Grouped by {each.grouping.title}"] = int(each.compared_cube.sum())
    notes = []
    if unpredicted := unpredicted_by_group(result):
        notes.append(f"Measured faces with a label and no prediction, {unpredicted}.")
    if funnel.excluded_accuracy is not None:
        notes.append(
            f"On the {funnel.predicted - funnel.measured:,} that were predicted but not measured, "
            f"the model's accuracy is {funnel.excluded_accuracy:.3f}."
        )
    rows = list(steps.items())
    return Table("funnel", "From images to groups", ["Step", "Images"], rows, " ".join(notes))


def exclusion_table(result: Audit) -> Table:
    cohort = result.cohort
    statuses = cohort.study.faces["status"][cohort.study.in_split(cohort.split)].value_counts()
    return Table(
        "exclusions",
        "Images whose skin colour was not measured",
        ["Status", "In the study", "In the split", "With a label and a prediction"],
        [
            [status, n, int(statuses.get(status, 0)), cohort.funnel.excluded.get(status, 0)]
            for status, n in cohort.study_exclusions.items()
        ],
        "Their tone is unknown, so they may not be a fair sample of the rest.",
    )


def override_table(result: Audit) -> Table:
    return Table(
        "overrides",
        "Faces that each override catches under H*-L*",
        ["Override", "Sends to", "Faces"],
        [
            [each.name, each.group if each.enabled else "(off)", result.groups.caught[each.name]]
            for each in result.rules.overrides
        ],
    )


def agreement_table(result: Audit) -> Table:
    both = agreement(result.groups.methods["ita"], result.groups.methods["hl"])
    rows: list[list[Cell]] = [
        [group, *(Share(count, sum(row)) for count in row), sum(row)]
        for group, row in zip(both.rows, both.counts.tolist(), strict=True)
    ]
    title = "Faces by ITA group (down) and H*-L* group (across)"
    return Table("agreement", title, ["ITA", *both.columns, "n"], rows)


def boundary_table(result: Audit, error: float = MEASUREMENT_ERROR) -> Table:
    rows: list[list[Cell]] = []
    for method, near in near_boundary(result.cohort.colours, result.groups, error).items():
        grouping = result.groups.methods[method]
        for group, n in near.by_group.items():
            size = grouping.sizes[group]
            rows.append([grouping.title, group, size, n, n / size if size else None])
    return Table(
        "near-boundary",
        f"Faces within {error:g} ΔE*ab of a threshold",
        ["Method", "Group", "Faces", "Near a threshold", "Share"],
        rows,
        "A colour error of that size could put them in another group. The size is assumed, not "
        "measured, and a change of lighting moves skin further.",
    )


def departure_table(result: Audit) -> Table:
    found = departures(result.cohort.study, result.rules)
    rows = [[each.topic, each.paper, each.here] for each in found]
    return Table("departures", "Departures from the paper", ["Step", "The paper", "Here"], rows)


def version_table(result: Audit) -> Table:
    model = result.cohort.model
    ways = ways_measured(result.cohort.study)
    rows = [
        ["Measuring" + (f" {counted(way.faces, 'face')}" if len(ways) > 1 else ""), way.tools]
        for way in ways
    ]
    steps = {
        "Importing": {} if ways else result.cohort.study.manifest.tools,
        "Predicting": model.info.tools if model else {},
        "This audit": tool_versions("numpy", "scipy", "pandas"),
    }
    rows += [[step, tools_text(tools)] for step, tools in steps.items() if tools]
    if model:
        rows.append(["Model", f"{model.info.name}, digest {model.info.digest}"])
    return Table("versions", "Versions", ["Step", "Made with"], rows)
