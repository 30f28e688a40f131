"""The methods paragraph, written for one audit."""

from trustskin_core.cohorts.audit import CohortAudit
from trustskin_core.errors import counted
from trustskin_core.questions.gaps.departures import DETECTOR_TITLES
from trustskin_core.questions.measurement.measuring_notes import uncorrected
from trustskin_core.questions.ratings.raters import rating_method
from trustskin_core.study.model_store import ModelInput
from trustskin_core.study.model_warnings import shared_data_set
from trustskin_core.study.provenance import FIRST_VERSION, ways_measured
from trustskin_core.tone.rules import BROWN, ItaRule, LightnessRule
from trustskin_core.tone.scales import IMPLAUSIBLE
from trustskin_core.version import __version__

PAPER = "arXiv:2505.20637"


def methods_paragraph(result: CohortAudit) -> str:
    """It says only what was done to this study, so that it can be pasted into a paper."""
    tone = result.cohort.study.tone
    parts = [_measuring(result), *([tone.sentence] if tone else []), _grouping(result)]
    if result.overall.n:
        parts += [_faces(result), _statistics(result)]
    if titles := [each.grouping.title for each in result.methods.values() if each.exploratory]:
        parts.append(
            f"The rules for {', '.join(titles)} are not published ones, so those results are "
            "exploratory."
        )
    return " ".join(parts)


def _measuring(result: CohortAudit) -> str:
    study = result.cohort.study
    settings = study.manifest.settings
    start = f"We used TrustSkin {__version__}, which follows {PAPER}."
    if settings is None:
        return f"{start} Skin colours were measured outside it and taken as CIELAB (D65, 2°)."
    finders = [
        DETECTOR_TITLES.get(name, name)
        for name in (settings.detector, settings.fallback)
        if name and name != "none"
    ]
    found = f"Faces were found with {', or failing that '.join(finders)}"
    ways = ways_measured(study)
    versions = {way.version for way in ways}
    region = "the cheeks and forehead"
    if settings.mask == "paper":
        region = "the pixels chosen by Otsu's threshold and chroma ranges"
    elif FIRST_VERSION not in versions:
        region = f"the lit skin of {region}"
    balanced = ""
    if settings.white_balance:
        but = uncorrected(result)
        balanced = ", after white balancing" + (f" in all but {but}" if but else "")
    earlier = ""
    if FIRST_VERSION in versions:
        share = "The" if len(versions) == 1 else "Some of the"
        earlier = f" {share} colours were measured by TrustSkin 1.0.0."
    return (
        f"{start} {found if finders else 'No face detector was used'}, and low-colour images were "
        f"excluded. Skin colour was the mean sRGB of {region}{balanced}, converted to CIELAB "
        f"(D65, 2°).{earlier}"
    )


def _model_input(shown: ModelInput | None) -> str:
    if shown is None:
        return "Its predictions came from a table, which does not say what it was shown."
    return f"It was shown {shown}."


def _renaming(renamed: dict[str, str]) -> str:
    changes = ", ".join(f"{old} as {new}" for old, new in renamed.items() if old != new)
    return f" We counted its answers {changes}." if changes else ""


def _grouping(result: CohortAudit) -> str:
    rules, groups = result.rules, result.groups
    formula = "atan2(L* − 50, b*)" if rules.ita.formula == "atan2" else "arctan((L* − 50) / b*)"
    sentences = [
        f"Faces were grouped by the individual typology angle, ITA = {formula} "
        f"({_cuts(rules.ita, '°')}), and by the H*-L* method ({_cuts(rules.hl, '', 'L* ')})."
    ]
    for each in rules.overrides:
        if each.enabled:
            which = "the published brown-tone" if each == BROWN else f"our own {each.name!r}"
            sentences.append(
                f"Under H*-L*, {which} override assigned "
                f"{counted(groups.caught[each.name], 'face')} to {each.group} regardless of L*."
            )
    if rules.plausible.enabled:
        low, high = rules.plausible.hue
        aside = counted(groups.methods["hl"].sizes[IMPLAUSIBLE], "face")
        where = "both comparisons" if rules.ita.plausible else "the H*-L* comparison"
        held = {} if rules.ita.plausible else result.implausible("ita")
        kept = ", ".join(f"{n:,} {group}" for group, n in held.items() if n)
        sentences.append(
            f"Colours with a hue outside {low:g}–{high:g}° or a chroma under "
            f"{rules.plausible.min_chroma:g} ({aside}) were left out of {where}"
            + (f", and kept under ITA ({kept})." if kept else ".")
        )
    if result.rated:
        sentences.append(rating_method(result))
    if further := [each.grouping.title for each in result.methods.values()][len(result.swept) :]:
        sentences.append(f"We also grouped by {', '.join(further)}.")
    return " ".join(sentences)


def _cuts(rule: ItaRule | LightnessRule, unit: str, measure: str = "") -> str:
    return (
        f"Light above {measure}{rule.light:g}{unit}, Dark below {rule.dark:g}{unit}, Medium between"
    )


def _faces(result: CohortAudit) -> str:
    funnel, model = result.cohort.funnel, result.cohort.model
    assert model is not None
    sizes = "; ".join(
        f"by {each.grouping.title}: "
        + ", ".join(f"{each.by_group[name].n:,} {name}" for name in each.grouping.compared)
        for each in (result.methods["ita"], result.methods["hl"])
    )
    overlap = "Any overlap with its training data is unknown."
    if sets := " and ".join(model.info.training_data):
        shared = shared_data_set(result.cohort.study, model.info, result.cohort.rows)
        overlap = f"It was trained on {sets}" + (
            f", and these images appear to be from {shared}." if shared else "."
        )
    if model.trained_on is not None:
        seen = counted(funnel.in_split - funnel.not_trained_on, "image")
        overlap = (
            f"Its training photos, and others known to show those people, were excluded ({seen})."
        )
    return (
        f"The model {model.info.name!r} was audited, without rebalancing, on the "
        f"{funnel.measured:,} of {counted(funnel.in_split, 'image')} in "
        f"{result.cohort.scope} that had a label, a prediction and a skin colour ({sizes}). "
        f"{overlap} {_model_input(model.info.input)}{_renaming(model.info.renamed)}"
    )


def _statistics(result: CohortAudit) -> str:
    count = result.cohort.headcount
    unit = "Images were treated as independent."
    if result.cohort.people is not None:
        named = counted(int(result.overall.n) - count.without_subject, "image")
        unit = (
            f"As {named} show {counted(count.people, 'person', 'people')}, intervals were widened "
            "by resampling people, and we report the larger of that p-value and one from flipping "
            "the sign of each person's residuals."
        )
        if count.without_subject:
            unknown = counted(count.without_subject, "image")
            unit += f" We treated {unknown} with no known subject as independent."
    return (
        "A gap is the highest minus the lowest value among the groups, for macro F1, accuracy, "
        "macro recall (TPR) and each class's recall (equal opportunity, of which the largest is "
        f"reported). P-values come from {result.n_draws:,} permutations of group membership within "
        "each true class, with the largest studentised "
        "difference over pairs of groups (and over classes, for equal opportunity) as the "
        "statistic. The 95% intervals for gaps derive from "
        "Bonferroni-simultaneous intervals for all pairwise differences, by "
        f"{result.n_draws:,} smoothed multinomial resamples or, for equal opportunity, by "
        f"Clopper–Pearson bounds combined by Newcombe's method. {unit} Accuracy and each "
        "class's recall were tested as one family, and every p-value allows for it by Westfall and "
        "Young's single-step method. No correction was made across "
        f"groupings. The random seed was {result.seed}."
    )
