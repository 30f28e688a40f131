"""An audit for the terminal, from the tables and sentences that the report has too."""

from dataclasses import asdict

from trustskin_core.cli.audit_output import print_heading, reasons
from trustskin_core.errors import counted
from trustskin_core.fairness.audit import Audit
from trustskin_core.fairness.caveats import caveats, independence, unpredicted_by_group
from trustskin_core.fairness.departures import departures
from trustskin_core.fairness.power import faces_needed
from trustskin_core.output.terminal import print_line, print_results
from trustskin_core.report import gap_tables, metric_tables
from trustskin_core.report.findings import (
    agreement_sentence,
    all_gaps_sentences,
    worst_group_sentence,
)
from trustskin_core.stats.metrics import METRIC_TITLES
from trustskin_core.tone.groups import SWEPT_MEASURES

_STEPS = ("found", "in_split", "not_trained_on", "labelled", "predicted", "measured")


def print_audit(result: Audit, *, full: bool = False) -> None:
    print_heading(result)
    _print_funnel(result)
    if result.overall.n:
        print_results(metric_tables.overall_table(result))
    for method in result.methods:
        print_results(metric_tables.group_table(result, method), note=False)
        if result.overall.n:
            _print_gaps(result, method)
            if full:
                _print_details(result, method)
    print()
    if result.overall.n:
        by_person = (
            " People, not photos, are resampled." if result.cohort.people is not None else ""
        )
        print_line(gap_tables.GAP_NOTE + by_person)
    print_line(agreement_sentence(result))
    print("\nDepartures from the paper")
    for each in departures(result.cohort.study, result.rules):
        print_line(f"- {each.sentence}")
    print()
    for note in caveats(result):
        print_line(f"Note: {note}")


def _print_funnel(result: Audit) -> None:
    for name, caught in result.groups.caught.items():
        print_line(f"         the override {name} catches {counted(caught, 'face')}")
    model, funnel = result.cohort.model, result.cohort.funnel
    if model is None:
        return
    counts = asdict(funnel)
    flow = [
        f"{counts[step]:,} {step.replace('_', ' ')}"
        for step in _STEPS
        if step != "not_trained_on" or model.trained_on is not None
    ]
    grouped = " / ".join(f"{each.compared_cube.sum():,}" for each in result.methods.values())
    print_line("Funnel   " + " > ".join([*flow, f"{grouped} grouped"]))
    if people := result.cohort.headcount.of_people:
        print_line(f"         {counted(funnel.measured, 'face')}{people}")
    if unpredicted := unpredicted_by_group(result):
        print_line(f"         no prediction, {unpredicted}")
    if funnel.excluded:
        print_line(
            f"         accuracy on the {counted(sum(funnel.excluded.values()), 'excluded face')}"
            f"{reasons(funnel.excluded)}: {funnel.excluded_accuracy:.3f}"
        )


def _print_gaps(result: Audit, method: str) -> None:
    audited = result.methods[method]
    print_results(gap_tables.gap_table(result, method), note=False)
    print()
    for evidence in audited.uncertainty.gaps.values():
        print_line(f"- {evidence.verdict}")
    for sentence in (*all_gaps_sentences(audited.uncertainty), independence(result.cohort)):
        if sentence:
            print_line(f"- {sentence}")
    print_line(f"- {worst_group_sentence(audited.uncertainty)}")
    if needed := faces_needed(result, method):
        print_line(f"- {needed.sentence}")
    if audited.exploratory and method in SWEPT_MEASURES:
        print_results(gap_tables.exploratory_table(result, method))


def _print_details(result: Audit, method: str) -> None:
    print_results(gap_tables.class_gap_table(result, method))
    print_results(gap_tables.gap_table(result, method, others=True), note=False)
    print()
    for evidence in result.methods[method].uncertainty.other_gaps.values():
        print_line(f"- {evidence.verdict}")
    for metric in METRIC_TITLES:
        table = metric_tables.class_table(result, metric, [method])
        print_results(table if method in SWEPT_MEASURES else table.transposed("Group"))
    for table in metric_tables.confusion_tables(result, method):
        print_results(table)
