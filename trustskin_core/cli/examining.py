"""The commands that each look closer at one side of an audit."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

import trustskin_core as ts
from trustskin_core.cli import options
from trustskin_core.cli.audit_input import read_rules, run_audit, with_faces
from trustskin_core.cli.audit_output import about, print_heading
from trustskin_core.errors import InputError
from trustskin_core.output.terminal import print_json, print_line, print_results
from trustskin_core.version import __version__


def thresholds(
    study: options.StudyPath,
    method: Annotated[str | None, Option(metavar="ita|hl", help="Default: both.")] = None,
    gap: options.GapName = "f1",
    model_name: options.ModelName = None,
    split: options.AuditSplit = None,
    rules_file: options.RulesFile = None,
    settings: options.RuleSettings = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Show how a gap depends on the thresholds.

    Its p-value allows for searching them.
    """
    from trustskin_core.fairness.sensitivity_dict import smooth_dict, thresholds_dict
    from trustskin_core.report.gap_tables import curve_table, searched_table
    from trustskin_core.stats.gaps import check_gap
    from trustskin_core.tone.groups import SWEPT_MEASURES

    check_gap(gap)
    result = with_faces(run_audit(study, model_name, split, rules_file, settings, seed))
    swept = {name: result.thresholds(name) for name in ([method] if method else SWEPT_MEASURES)}
    if as_json:
        methods = {name: thresholds_dict(each) for name, each in swept.items()}
        print_json(about(result) | {"methods": methods, "smooth": smooth_dict(result)})
        return
    print_heading(result)
    for name, each in swept.items():
        for threshold in each.curves:
            print_results(curve_table(result, name, threshold, gap), note=threshold == "light")
        print_results(searched_table(result, name))
        print()
        print_line(each.searched[gap].sentence)


def faces_needed(
    study: options.StudyPath,
    size: Annotated[float, Option(metavar="X", help="The gap to detect.")] = 0.1,
    gap: options.GapName = "accuracy",
    power: Annotated[float, Option(metavar="X", help="How often it must be found.")] = 0.8,
    model_name: options.ModelName = None,
    split: options.AuditSplit = None,
    rules_file: options.RulesFile = None,
    settings: options.RuleSettings = None,
    by: options.By = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Say how many more faces it takes to detect a gap.

    The count is for the smallest group.
    """
    from trustskin_core.fairness.power import faces_needed as needed_for
    from trustskin_core.report.gap_tables import needed_table

    result = with_faces(run_audit(study, model_name, split, rules_file, settings, seed, by))
    found = {name: needed_for(result, name, size, gap=gap, power=power) for name in result.methods}
    if as_json:
        methods = {name: each and each.to_dict() for name, each in found.items()}
        print_json(about(result) | {"methods": methods})
        return
    print_heading(result)
    for name, each in found.items():
        if each:
            print_results(needed_table(result, name, gap, power))
        print()
        title = result.methods[name].grouping.title
        print_line(f"{title}: {each.sentence if each else 'no two groups have faces to compare.'}")


def calibration(
    study: options.StudyPath,
    model_name: options.ModelName = None,
    split: options.AuditSplit = None,
    rules_file: options.RulesFile = None,
    settings: options.RuleSettings = None,
    by: options.By = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Show whether confidence means the same in every group."""
    from trustskin_core.fairness.calibration import NO_PROBABILITIES
    from trustskin_core.fairness.calibration import calibration as calibrate
    from trustskin_core.fairness.sensitivity_dict import plain_arrays
    from trustskin_core.report.metric_tables import calibration_table

    result = with_faces(run_audit(study, model_name, split, rules_file, settings, seed, by))
    found = {name: calibrate(result, name) for name in result.methods}
    if not any(found.values()):
        raise InputError(NO_PROBABILITIES)
    if as_json:
        methods = {
            name: {group: plain_arrays(asdict(each)) for group, each in groups.items()}
            for name, groups in found.items()
        }
        print_json(about(result) | {"methods": methods})
        return
    print_heading(result)
    for name in found:
        print_results(calibration_table(result, name), note=name == list(found)[-1])


def agreement(
    study: options.StudyPath,
    error: Annotated[
        float, Option(metavar="X", help="The colour error to allow for, in CIELAB units.")
    ] = 2.0,
    split: options.AuditSplit = None,
    rules_file: options.RulesFile = None,
    settings: options.RuleSettings = None,
    as_json: options.Json = False,
) -> None:
    """Show who ITA and H*-L* group differently.

    It also counts the faces that are near a threshold.
    """
    from trustskin_core.fairness.as_dict import agreement_dict
    from trustskin_core.report.findings import agreement_sentence
    from trustskin_core.report.study_tables import agreement_table, boundary_table

    result = run_audit(study, None, split, rules_file, settings, 0)
    if as_json:
        print_json(about(result) | {"model": None} | agreement_dict(result, error))
        return
    tables = [agreement_table(result), boundary_table(result, error)]
    print_heading(result, "none needed")
    for table in tables:
        print_results(table)
    print()
    print_line(agreement_sentence(result))


def compare(
    study: options.StudyPath,
    models: Annotated[
        list[str] | None,
        Argument(metavar="[FIRST SECOND]", help="Two of its models. Default: the first two."),
    ] = None,
    split: options.AuditSplit = None,
    rules_file: options.RulesFile = None,
    settings: options.RuleSettings = None,
    by: options.By = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Put two models side by side.

    The change in each gap has a paired interval.
    """
    from trustskin_core.fairness.caveats import independence
    from trustskin_core.fairness.compare import ONE_MODEL
    from trustskin_core.report.gap_tables import change_table

    rules, opened = read_rules(rules_file, settings), ts.Study.open(study)
    if len(opened.models) < 2:
        raise InputError(ONE_MODEL)
    names = models or opened.models[:2]
    if len(names) != 2:
        raise InputError(f"Name two models, as in: {' '.join(opened.models[:2])}")
    both = ts.compare(opened, names[0], names[1], rules=rules, split=split, by=by or (), seed=seed)
    if as_json:
        print_json({"version": __version__} | both.to_dict())
        return
    print_heading(both.first, " and ".join(names))
    for method in both.first.methods:
        print_results(change_table(both, method))
        print()
        for change in both.gaps(method).values():
            print_line(f"- {change.verdict}")
        print_line(f"- {both.sizes(method)}")
    print()
    print_line(" ".join(filter(None, (both.accuracy.verdict, independence(both.first.cohort)))))
