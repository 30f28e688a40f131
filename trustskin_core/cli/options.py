"""Arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

StudyPath = Annotated[str, Argument(metavar="STUDY", help="A study folder, or `demo`.")]
NewStudy = Annotated[
    str, Option("-o", "--output", metavar="STUDY", help="The study folder to make.")
]
TablePath = Annotated[str, Argument(metavar="TABLE", help="CSV, TSV, xlsx, Parquet or JSON Lines.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what is already there.")]
Json = Annotated[bool, Option("--json", help="Print every figure as JSON.")]
ModelName = Annotated[
    str | None, Option(metavar="NAME", help="Which of the study's models. Default: the first.")
]
NewModelName = Annotated[
    str | None, Option(metavar="NAME", help="The model's name in the study. Default: the file's.")
]
OnlySplit = Annotated[
    str | None, Option(metavar="S", help="Only this split. Default: every image.")
]
AuditSplit = Annotated[
    str | None,
    Option(metavar="S", help="A split, or `all`. Default: test, else validation, else all."),
]
Classes = Annotated[
    str | None,
    Option(metavar="A,B,…", help="Class names, in the order of the codes or the model's outputs."),
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="ROLE=NAME", help="Say which column is which, as in label=emotion."),
]
UnknownLabels = Annotated[
    str | None,
    Option(metavar="keep|drop", help="What to do with labels that the model cannot predict."),
]
Photos = Annotated[str | None, Option(metavar="DIR", help="Where the photos are, if they moved.")]
Workers = Annotated[int | None, Option(metavar="N", help="Default: one for each core.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on a Dask cluster, as in tcp://HOST:8786.")
]
Seed = Annotated[int, Option(metavar="N", min=0, help="The same seed gives the same result.")]
RulesFile = Annotated[
    str | None, Option("--rules", metavar="FILE", help="A TOML file. Default: the paper's rules.")
]
RuleSettings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change one rule, as in hl.dark=40. Repeatable."),
]
By = Annotated[
    list[str] | None,
    Option(
        metavar="ATTRIBUTE", help="Also group by a column, or a crossing as hl+gender. Repeatable."
    ),
]
GapName = Annotated[str, Option("--gap", metavar="f1|accuracy|tpr|eod", help="Which gap.")]
MovedModel = Annotated[str | None, Option(metavar="FILE", help="Where the model is, if it moved.")]
NewTable = Annotated[str, Option("-o", "--output", metavar="FILE", help="A .csv or .parquet file.")]
