"""An audit as plain JSON values. What is undefined is None."""

from dataclasses import asdict
from typing import Any

from trustskin_core.cohorts.audit import CohortAudit, MethodAudit
from trustskin_core.cohorts.evidence import Evidence
from trustskin_core.cohorts.uncertainty import Uncertainty
from trustskin_core.output.json_values import plain_values
from trustskin_core.output.sections import View
from trustskin_core.questions.gaps.calibration import Calibration, calibration
from trustskin_core.questions.gaps.departures import departures
from trustskin_core.questions.gaps.pairs import adjusted_for, contrast_for
from trustskin_core.questions.gaps.power import faces_needed
from trustskin_core.questions.measurement.methods import compare_methods
from trustskin_core.questions.measurement.reliability import tone_reliability
from trustskin_core.questions.measurement.skin_or_light import skin_or_light
from trustskin_core.questions.ratings.raters import rating_findings
from trustskin_core.questions.thresholds.search import Searched
from trustskin_core.questions.thresholds.sensitivity import thresholds_of, was_tuned
from trustskin_core.report.summary import finding, warnings
from trustskin_core.stats.gaps import CLASS_RATES
from trustskin_core.stats.intervals import MetricIntervals
from trustskin_core.stats.metrics import METRICS, Metrics, defined


def audit_dict(result: CohortAudit) -> dict[str, Any]:
    cohort, study = result.cohort, result.cohort.study
    said = warnings(result, View())
    has_model = cohort.model is not None
    known_overlap = cohort.model is not None and cohort.model.trained_on is not None
    overall = _metrics(result.overall, result.overall_intervals)
    headline = result.methods["hl"].uncertainty
    return result.header | {
        "settings": study.manifest.settings and plain_values(study.manifest.settings),
        "counts": {
            "images": len(study),
            "measured": int(study.measured.sum()),
            "excluded": cohort.study_exclusions,
            "overrides": result.groups.caught,
        },
        "funnel": asdict(cohort.funnel)
        | {
            "grouped": {
                name: int(each.compared_cube.sum()) for name, each in result.methods.items()
            },
            "no_prediction": {name: each.unpredicted for name, each in result.methods.items()},
        },
        "training_overlap": "excluded" if known_overlap else "unknown",
        "overall": overall if has_model else overall | {"n": len(cohort.rows)},
        "methods": _methods(result),
        "draws": result.n_draws,
        "by_person": cohort.people is not None,
        "subjects": asdict(cohort.headcount)
        | {"people_by_names": cohort.names_like_people and cohort.names_like_people.people},
        "under_paper_rules": _methods(result.under_paper_rules) if result.exploratory else None,
        **plain_values(compare_methods(result)),
        "ratings": rating_findings(result).to_dict(),
        "departures": [asdict(each) for each in departures(study, result.rules)],
        "notes": [each.text for each in said],
        "warnings": [{"level": each.level.name.lower(), "text": each.text} for each in said],
        "finding": finding(result, headline) if result.overall.n else [],
        "tone_reliability": plain_values(tone_reliability(result)),
        "skin_or_light": plain_values(skin_or_light(cohort)),
    }


def _methods(result: CohortAudit) -> dict[str, Any]:
    return {name: _method(result, name, method) for name, method in result.methods.items()}


def _method(result: CohortAudit, name: str, method: MethodAudit) -> dict[str, Any]:
    uncertainty, calibrated = method.uncertainty, calibration(result, name)
    groups, implausible = {}, result.implausible(name)
    for group, faces in method.grouping.sizes.items():
        groups[group] = _metrics(method.by_group[group], uncertainty.by_group[group]) | {
            "faces": faces,
            **asdict(method.headcounts[group]),
            "implausible": implausible[group],
            "calibration": _calibration(calibrated.get(group)),
        }
        if result.cohort.model is None:
            groups[group]["n"] = faces
    gaps, other_gaps = (
        {gap: _gap(each, uncertainty) for gap, each in found.items()}
        for found in (uncertainty.gaps, uncertainty.other_gaps)
    )
    # Only thresholds that were moved can have been searched.
    searched = {}
    if was_tuned(result, name):
        searched = thresholds_of(result, name).searched
    for gap, plain in gaps.items():
        plain["p_searched"] = searched.get(gap, Searched()).p_value
    adjusted = adjusted_for(result, name)
    worst, needed = uncertainty.worst_group, faces_needed(result, name)
    return {
        "groups": groups,
        "gaps": gaps,
        "other_gaps": other_gaps,
        "worst_group": worst and plain_values(worst),
        "faces_needed": needed and needed.to_dict(),
        "contrast": plain_values(contrast_for(result, name)),
        "adjusted": adjusted and adjusted.to_dict(),
        "absent_classes": method.absent_classes,
        "exploratory": method.exploratory,
    }


def _gap(evidence: Evidence, uncertainty: Uncertainty) -> dict[str, Any]:
    gap = evidence.gap
    plain = {
        "value": gap.value,
        "ci": plain_values(evidence.ci),
        "p_value": evidence.p_value,
        "chance": evidence.chance,
        "best": gap.best,
        "worst": gap.worst,
        "n": evidence.n,
        "common_mix": evidence.common_mix,
        "verdict": evidence.verdict,
        "headline": evidence.headline and plain_values(evidence.headline),
        "p_all_gaps": uncertainty.p_all_gaps.get(evidence.name),
    }
    if evidence.name in CLASS_RATES:
        by_class = evidence.per_class.items()
        plain |= {
            "class": gap.class_name,
            "per_class": gap.per_class,
            "per_class_ci": {label: plain_values(each.ci) for label, each in by_class},
            "per_class_p_adjusted": {label: each.p_adjusted for label, each in by_class},
        }
    return plain


def _metrics(metrics: Metrics, intervals: MetricIntervals) -> dict[str, Any]:
    values = {name: getattr(metrics, name) for name in METRICS}
    return {
        "n": int(metrics.n),
        "accuracy": defined(metrics.accuracy),
        **{f"macro_{name}": defined(metrics.macro(each)) for name, each in values.items()},
        **{f"weighted_{name}": defined(metrics.weighted(each)) for name, each in values.items()},
        "per_class": {
            label: {"n": int(metrics.support[at])}
            | {name: defined(each[at]) for name, each in values.items()}
            for at, label in enumerate(intervals.per_class)
        },
        "ci": plain_values(intervals.summary | {"per_class": intervals.per_class}),
    }


def _calibration(group: Calibration | None) -> dict[str, Any] | None:
    if group is None:
        return None
    return {name: each for name, each in vars(group).items() if not name.startswith("bin_")}
