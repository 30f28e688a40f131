"""The commands that train models, and that balance what they are trained on."""

from typing import Annotated, Any

from typer import Context, Option

import trustskin_core as ts
from trustskin_core.cli import options
from trustskin_core.errors import InputError, counted
from trustskin_core.output.terminal import print_items, print_json
from trustskin_core.runtime.files import new_file
from trustskin_core.runtime.progress import notice

_STRATEGIES = "none,oversample,undersample,reweight,augment,dro"

BackboneName = Annotated[
    str,
    Option(
        metavar="NAME",
        help="mobilenet (the paper's), mobilenet-0.75, -0.5 or -0.25, resnet18, resnet50, vit or "
        "handcrafted.",
    ),
]
Weights = Annotated[
    str | None, Option(metavar="DIR", help="A folder of pretrained weights. Default: download.")
]
Balance = Annotated[
    str, Option("--balance", metavar="HOW", help=f"One of {_STRATEGIES.replace(',', ', ')}.")
]
Groups = Annotated[str, Option(metavar="ita|hl|SCALE", help="The tone groups to balance.")]
Holdout = Annotated[
    float | None,
    Option(metavar="SHARE", help="With no splits, the people kept for the audit. Default: 0.3."),
]


def train(
    context: Context,
    study: options.StudyPath,
    output: Annotated[
        str,
        Option("-o", "--output", metavar="MODEL.keras", help="The file, or with --folds a folder."),
    ],
    given: options.RuleOptions,
    backbone: BackboneName = "mobilenet",
    weights: Weights = None,
    epochs: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Default: 10 to 25, by the set's size. 0 is quick: a head on frozen features.",
        ),
    ] = None,
    balance: Balance = "none",
    groups: Groups = "hl",
    holdout: Holdout = None,
    folds: Annotated[
        int | None,
        Option(metavar="K", help="Cross-validate: K models, and each person unseen by one."),
    ] = None,
    seed: options.Seed = 0,
    photos: options.Photos = None,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Train an expression model on the study's labelled faces. A stopped run resumes."""
    saved = ts.train(**_options(context, *vars(given)), rules=given.rules)
    print(f"Saved {saved}. Next: trustskin predict {study} --model {saved}")


def balance(
    study: options.StudyPath,
    output: options.NewTable,
    given: options.RuleOptions,
    strategy: Balance = "reweight",
    groups: Groups = "hl",
    holdout: Holdout = None,
    splits: Annotated[
        str | None,
        Option(metavar="FILE", help="With no splits, also save who is held out for the audit."),
    ] = None,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Save a balanced training list, for another framework."""
    from trustskin_core.tables.write import write_table
    from trustskin_core.training.balanced_list import balanced_list, split_list

    file, opened = new_file(output, overwrite=overwrite), ts.Study.open(study)
    splits_file = None if splits is None else new_file(splits, overwrite=overwrite)
    if splits_file and opened.splits:
        raise InputError("The study has its own splits, which are kept. Leave out --splits.")
    if splits_file and splits_file.resolve() == file.resolve():
        raise InputError("-o and --splits name the same file. Give each its own.")
    rules = given.rules
    table = balanced_list(opened, strategy, groups=groups, rules=rules, holdout=holdout, seed=seed)
    if splits_file:
        write_table(split_list(opened, holdout=holdout, seed=seed), splits_file)
    elif not opened.splits and holdout != 0:
        notice("Some people are held out. To audit on them alone, save them with --splits FILE.")
    write_table(table, file)
    faces = counted(table["image"].nunique(), "face")
    then = f" Before the audit: trustskin labels {study} {splits_file}" if splits_file else ""
    print(f"Saved {counted(len(table), 'row')} for {faces} to {file}.{then}")


def mitigate(
    context: Context,
    study: options.StudyPath,
    given: options.RuleOptions,
    train_on: Annotated[
        str | None, Option(metavar="STUDY", help="Take the training faces from another study.")
    ] = None,
    strategies: Annotated[
        str,
        Option(
            metavar="A,B,…", help="Those to compare with none. Default: all.", show_default=False
        ),
    ] = _STRATEGIES,
    seeds: Annotated[int, Option(metavar="N", help="How often each is trained.")] = 5,
    backbone: BackboneName = "mobilenet",
    weights: Weights = None,
    epochs: Annotated[
        int, Option(metavar="N", help="Fine-tune each run. 0 fits heads on shared frozen features.")
    ] = 0,
    groups: Groups = "hl",
    split: options.AuditSplit = None,
    holdout: Holdout = None,
    seed: options.Seed = 0,
    gap: options.GapName = "f1",
    show: Annotated[
        bool, Option("--show", help="Train nothing: print the stored runs, under these rules.")
    ] = False,
    as_json: options.Json = False,
    photos: options.Photos = None,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Compare ways to balance training over several seeds. A stopped run resumes."""
    from trustskin_core.output.sections import View
    from trustskin_core.questions.mitigation.mitigation import Mitigation
    from trustskin_core.questions.mitigation.stored_runs import StoredRuns
    from trustskin_core.stats.gaps import check_gap
    from trustskin_core.study.tone_choice import under_tone

    check_gap(gap)
    rules = given.rules
    if show:
        result = Mitigation(
            StoredRuns.read(under_tone(ts.Study.open(study), rules.tone)), rules, seed
        )
    else:
        passed = _options(context, *vars(given), "gap", "show", "as_json")
        result = ts.mitigate(**passed, rules=rules)
    if as_json:
        print_json(result.to_dict())
    else:
        print_items(result.items(View(method=groups, gap=gap)))


def _options(context: Context, *left_out: str) -> dict[str, Any]:
    """The command's options, as keywords for the Python function of the same name."""
    return {name: value for name, value in context.params.items() if name not in left_out}
