"""The commands that make maps, put numbers on them, and test what a prediction rests on."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

import trustskin_core as ts
from trustskin_core.cli import options
from trustskin_core.cli.audit_input import read_rules, run_audit, with_faces
from trustskin_core.cli.audit_output import about, print_heading
from trustskin_core.errors import InputError
from trustskin_core.output.terminal import print_json, print_line, print_results

if TYPE_CHECKING:
    from trustskin_core.fairness.audit import Audit
    from trustskin_core.output.table import Table

Method = Annotated[
    str | None, Option(metavar="M", help="Whose maps. Default: gradcam, else the study's first.")
]
Faces = Annotated[
    str, Option(metavar="N|all", help="How many of the audited faces, spread over tones.")
]
_USUAL_FACES = "500"


def explain(
    study: options.StudyPath,
    model_name: options.ModelName = None,
    method: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="gradcam (default), gradcam++, lrp, rollout for transformers, or minplus for any "
            "model.",
        ),
    ] = None,
    layer: Annotated[
        str | None, Option(metavar="NAME", help="For Grad-CAM. Default: the last that has places.")
    ] = None,
    passes: Annotated[
        int | None, Option(metavar="N", help="For MinPlus: passes a map, from 50. Default: 400.")
    ] = None,
    per_group: Annotated[
        int | None,
        Option(metavar="N", help="So many faces of each H*-L* group. Default: 20 for MinPlus."),
    ] = None,
    seed: options.Seed = 0,
    maps: Annotated[
        str | None, Option(metavar="FILE.npz", help="Store maps that were computed elsewhere.")
    ] = None,
    crop: Annotated[
        str | None, Option(metavar="face|box|none", help="What those maps cover.")
    ] = None,
    split: options.AuditSplit = None,
    model: options.MovedModel = None,
    photos: options.Photos = None,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Map which parts of each face led to its prediction."""
    ts.explain(
        study,
        model,
        model_name=model_name,
        method=method,
        layer=layer,
        passes=passes,
        per_group=per_group,
        seed=seed,
        maps=maps,
        crop=crop,
        split=split,
        photos=photos,
        workers=workers,
        overwrite=overwrite,
    )
    print(f"{study}: the maps are ready. See them with: trustskin view {study}")


def attention(
    study: options.StudyPath,
    method: Method = None,
    label: Annotated[
        str | None, Option(metavar="CLASS", help="Only the faces with this label.")
    ] = None,
    model_name: options.ModelName = None,
    split: options.AuditSplit = None,
    rules_file: options.RulesFile = None,
    settings: options.RuleSettings = None,
    by: options.By = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Show which parts of the face the maps point to.

    The shares are given by group, and by correct or wrong.
    """
    from trustskin_core.explanations.attention import Attention
    from trustskin_core.explanations.stored_maps import no_maps
    from trustskin_core.report.explanation_tables import attention_table

    result = with_faces(run_audit(study, model_name, split, rules_file, settings, seed, by))
    found = Attention.of(result.cohort, method, label)
    if not found.counts.mapped:
        raise InputError(no_maps(result.cohort))
    if as_json:
        print_json(about(result) | found.to_dict(result))
    else:
        tables = [attention_table(found, each) for each in result.methods.values()]
        _print(result, tables, [*filter(None, [found.headline]), *found.caveats])


def faithfulness(
    study: options.StudyPath,
    method: Method = None,
    faces: Faces = _USUAL_FACES,
    model: options.MovedModel = None,
    model_name: options.ModelName = None,
    split: options.AuditSplit = None,
    rules_file: options.RulesFile = None,
    settings: options.RuleSettings = None,
    by: options.By = None,
    photos: options.Photos = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Test whether the maps mark what predictions rest on.

    It blurs what they mark, against blurring as much at random.
    """
    from trustskin_core.fairness.audit import audit_cohort
    from trustskin_core.report.explanation_tables import faithfulness_table

    rules = read_rules(rules_file, settings)
    found = ts.faithfulness(
        study,
        model,
        model_name=model_name,
        method=method,
        split=split,
        faces=faces,
        photos=photos,
        workers=workers,
    )
    result = audit_cohort(found.readings.cohort, rules, by=by or ())
    if as_json:
        print_json(about(result) | found.to_dict(result))
    else:
        tables = [faithfulness_table(found, each) for each in result.methods.values()]
        _print(result, tables, [found.verdict])


def probe(
    study: options.StudyPath,
    faces: Faces = _USUAL_FACES,
    model: options.MovedModel = None,
    model_name: options.ModelName = None,
    split: options.AuditSplit = None,
    rules_file: options.RulesFile = None,
    settings: options.RuleSettings = None,
    by: options.By = None,
    photos: options.Photos = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Count the predictions that flip with the skin's colour.

    Only the skin's lightness and hue are changed.
    """
    from trustskin_core.fairness.audit import audit_cohort
    from trustskin_core.report import explanation_tables as tables

    rules = read_rules(rules_file, settings)
    found = ts.probe(
        study,
        model,
        model_name=model_name,
        split=split,
        faces=faces,
        photos=photos,
        workers=workers,
    )
    result = audit_cohort(found.cohort, rules, by=by or ())
    if as_json:
        print_json(about(result) | found.to_dict(result))
        return
    by_group = [tables.flips_by_group(found, each) for each in result.methods.values()]
    shown = [tables.probe_table(found), tables.flips_by_emotion(found), *by_group]
    _print(result, shown, [found.verdict, *found.caveats])


def _print(result: "Audit", tables: list["Table"], sentences: list[str]) -> None:
    print_heading(result)
    for at, table in enumerate(tables):
        print_results(table, note=all(table.note != later.note for later in tables[at + 1 :]))
    for sentence in sentences:
        print()
        print_line(sentence)
