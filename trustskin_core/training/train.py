"""Training an expression model on a study's faces. The study itself is left as it is."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trustskin_core.datasets.photos import find_photos
from trustskin_core.errors import InputError, Remedy, counted
from trustskin_core.models.card import Card
from trustskin_core.models.inputs import check_photos_present
from trustskin_core.models.origin import fold_files
from trustskin_core.runtime.files import StrPath, atomic, new_file
from trustskin_core.runtime.progress import notice
from trustskin_core.runtime.workers import worker_count
from trustskin_core.study.manifest import tool_versions
from trustskin_core.study.mitigation import STRATEGIES
from trustskin_core.study.study import Study, as_study
from trustskin_core.tone import values
from trustskin_core.tone.rules import Rules
from trustskin_core.training.examples import Examples
from trustskin_core.training.holdout import fold_numbers, seen_digests, training_rows
from trustskin_core.training.recipe import Recipe, whole
from trustskin_core.training.trainer import Faces, Trainer


@dataclass(frozen=True)
class _PlannedModel:
    """One model to be saved, with the details for its card."""

    file: Path
    examples: Examples
    recipe: dict[str, Any]

    @property
    def checkpoint(self) -> Path:
        return self.file.with_suffix(".checkpoint")


def train(
    study: Study | StrPath,
    output: StrPath,
    *,
    backbone: str = "mobilenet",
    weights: StrPath | None = None,
    epochs: int | None = None,
    balance: str = "none",
    groups: str = "hl",
    rules: Rules | StrPath | None = None,
    holdout: float | None = None,
    folds: int | None = None,
    seed: int = 0,
    photos: StrPath | None = None,
    workers: int | None = None,
    overwrite: bool = False,
) -> Path:
    """Train a model, and save a .keras file that says how it is to be run. A killed run resumes.

    Args:
        study: A study, or its folder.
        output: The file, or with `folds` a folder.
        backbone: `mobilenet`, `mobilenet-0.75`, `-0.5` or `-0.25`, `resnet18`, `resnet50`, `vit` or
            `handcrafted`.
        weights: A folder of your own pretrained weights: MobileNet's .h5 file, or
            `model.safetensors` and `config.json` of any plain ResNet (timm, transformers) or ViT
            (transformers).
        epochs: By default 10 to 25, by the set's size. 0 fits only a head, on frozen features.
        balance: `none`, `oversample`, `undersample`, `reweight`, `augment` or `dro`. Faces that
            `undersample` drops still count as trained on, so every strategy is audited on the same
            faces.
        groups: The tone groups to balance: `hl`, `ita` or a scale.
        rules: Rules, their TOML file, or `paper`.
        holdout: In a study with no splits, the share of people kept for the audit. By default 0.3.
        folds: Cross-validates with this many models. Each person is held out of one.
        seed: The same seed gives the same result.
        photos: Where the photos are, if they moved.
        workers: How many processes read the photos. By default one for each core.
        overwrite: Replaces another run's model or folds, once the first new one is ready.
    """
    opened, target = as_study(study), _target(output, folds, overwrite)
    balance, seed = values.choice("strategy", balance, [*STRATEGIES]), whole("The seed", seed, 0)
    workers, source = worker_count(workers), find_photos(opened, photos)
    if folds is not None and holdout is not None:
        raise InputError("Cross-validation holds everyone out once. Leave out the holdout.")
    rows = training_rows(opened, holdout if folds is None or opened.splits else 0, seed)
    if folds is None:
        parts = {target: rows}
    else:
        fold = fold_numbers(opened, rows, whole("The number of folds", folds, 2, 1000), seed)
        parts = {target / f"fold-{at + 1}.keras": rows[fold != at] for at in range(folds)}
    fewest = min(map(len, parts.values()))
    recipe = Recipe.of(opened, backbone, weights, epochs, rules, groups, fewest)
    everyone = Examples.of(opened, rows, recipe.rules, groups)
    if balance != "none":
        everyone.describe_cells()
    wanted = []
    for number, (file, some) in enumerate(parts.items(), 1):
        examples = everyone.among(some)
        about = recipe.to_dict() | {"balance": balance, "seed": seed}
        about |= {"identity": recipe.identity(examples.identity, balance, seed)}
        about |= {} if folds is None else {"fold": number, "folds": len(parts)}
        wanted.append(_PlannedModel(file, examples, about))
    replaced = [] if folds is None else _other_folds(target, wanted, overwrite)
    if replaced or target.is_file():
        check_photos_present(opened, rows, source)
    if folds is not None:
        wanted = [each for each in wanted if each.file in replaced or not each.file.exists()]
        if kept := len(parts) - len(wanted):
            notice(f"Keeping {counted(kept, 'fold')} already trained.")
    if not wanted:
        _delete(replaced)
        return target

    trainer = Trainer(recipe, target if target.is_dir() else target.parent, workers)
    faces = trainer.read(opened, source, rows)
    wanted[0].file.parent.mkdir(exist_ok=True)
    for each in wanted:
        with atomic(each.file) as draft:
            _train_one(trainer, faces, each, draft, overwrite)
            # Delete the old folds once a new one is ready, and before they can be mixed.
            _delete(replaced)
            replaced = []
        if recipe.epochs:
            each.checkpoint.unlink(missing_ok=True)
    return target


def _train_one(
    trainer: Trainer, faces: Faces, wanted: _PlannedModel, draft: Path, overwrite: bool
) -> None:
    recipe, examples = trainer.recipe, wanted.examples.among(faces.rows)
    how = f"for {counted(recipe.epochs, 'epoch')}" if recipe.epochs else "with a new head"
    notice(
        f"{wanted.file.name}: training {recipe.backbone.name} {how} on "
        f"{counted(len(examples.rows), 'face')} ({', '.join(examples.classes)})."
    )
    balance, seed = wanted.recipe["balance"], wanted.recipe["seed"]
    head = trainer.fit(faces, examples, balance, seed, wanted.checkpoint, overwrite=overwrite)
    tools = tool_versions("tensorflow", "keras", "scikit-learn", *trainer.extractor.tools)
    about = wanted.recipe | {"faces": len(examples.rows), "tools": tools}
    # Faces that undersampling drops count too, so that every strategy has the same audit.
    trained_on = seen_digests(examples.study, examples.rows)
    trainer.extractor.with_head(head).save(draft)
    Card(examples.classes, trainer.input, trained_on, about).attach(draft)


def _target(output: StrPath, folds: int | None, overwrite: bool) -> Path:
    path = Path(output).expanduser()
    if folds is None:
        if new_file(path, overwrite=overwrite).suffix != ".keras":
            raise InputError(f"The name {path.name!r} must end in .keras.")
    elif path.is_file() or path.suffix == ".keras":
        raise InputError(f"For cross-validation, the output must be a folder, not the file {path}.")
    elif not path.exists():
        new_file(path, overwrite=False)
    return path


def _other_folds(folder: Path, wanted: list[_PlannedModel], overwrite: bool) -> list[Path]:
    """The fold files in the folder that came from a different training run."""
    recipes = {each.file: each.recipe for each in wanted}
    others = [file for file in fold_files(folder) if not _made_by(file, recipes.get(file))]
    if others and not overwrite:
        raise InputError(
            f"{folder} holds folds from other faces or settings. Choose another folder.",
            Remedy("replace them", option="overwrite"),
        )
    return others


def _delete(files: list[Path]) -> None:
    for file in files:
        file.unlink()


def _made_by(file: Path, recipe: dict[str, Any] | None) -> bool:
    try:
        card = Card.read(file)
    except InputError:
        return False
    return bool(card and recipe and recipe.items() <= card.recipe.items())
