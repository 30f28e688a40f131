"""A study, opened for reading."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from html import escape
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import pyarrow as pa

from trustskin_core.compute import cached, lazy, remember
from trustskin_core.errors import InputError, Message, Remedy, counted, examples, unknown
from trustskin_core.runtime.files import StrPath
from trustskin_core.runtime.limits import check_rows
from trustskin_core.study import disk_cache, schema
from trustskin_core.study.box import Box
from trustskin_core.study.disk_cache import DiskCache
from trustskin_core.study.face_columns import STORED, FaceColumns, read_faces, side_by_side
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.imported import read_imported
from trustskin_core.study.manifest import Manifest
from trustskin_core.study.maps import Maps, map_methods
from trustskin_core.study.model_store import ModelInfo, ModelStore, Predictions
from trustskin_core.study.runs import PooledError, runs_named
from trustskin_core.study.shards import Recent, hand_back, latest_places
from trustskin_core.study.stored_masks import unpack_masks
from trustskin_core.tables.join import Join, join
from trustskin_core.tables.names import split_name
from trustskin_core.tables.table import Table, TableSource
from trustskin_core.tables.targets import CONTINUOUS, EXPRESSION
from trustskin_core.tone.colour import Colours

EVERY_SPLIT = "all"
NO_COLOURS = "This is about measured skin tone, and the study has no colours."
_KEPT_ABOVE = 100


@dataclass(frozen=True, eq=False)
class Codes:
    """A column of text as each row's position in the sorted `values`, or -1 where it is empty."""

    codes: np.ndarray
    values: pd.Index

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        codes, values = pd.factorize(column, sort=True)
        return cls(codes.astype(np.min_scalar_type(-1 - len(values))), pd.Index(values, dtype=str))

    @classmethod
    def empty(cls, rows: int) -> Self:
        return cls(np.full(rows, -1, dtype=np.int8), pd.Index([], dtype=str))

    def isin(self, values: Collection[str]) -> np.ndarray:
        return np.append(self.values.isin(values), False)[self.codes]

    def counts(self, rows: np.ndarray) -> dict[str, int]:
        """How often each value occurs in these rows, if it does."""
        codes = self.codes[rows]
        counts = np.bincount(codes[codes >= 0])
        return {str(self.values[at]): int(counts[at]) for at in np.flatnonzero(counts)}

    def among(self, rows: np.ndarray) -> pd.Index:
        """The values that occur in these rows."""
        present = np.zeros(len(self.values) + 1, dtype=bool)
        present[self.codes[rows]] = True
        return self.values[present[:-1]]

    def positions_in(self, values: pd.Index, rows: np.ndarray) -> np.ndarray:
        """For each of these rows, where its value stands in `values`, or -1."""
        return np.append(values.get_indexer(self.values), -1)[self.codes[rows]]


@dataclass(frozen=True, eq=False, repr=False)
class Tone:
    """The colours that replace those of the `photographed` study under the rule `tone`.

    `meaning` describes them in words. `lacking` gives the reason, by row, why a measured face has
    no colour.
    """

    name: str
    photographed: "Study"
    colours: Colours
    meaning: str
    lacking: pd.Series = field(default_factory=lambda: pd.Series(dtype=str))

    @property
    def sentence(self) -> str:
        return f"Each face's tone is {self.meaning}."


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The study as it was when it was opened, or last given to a command that changes it.

    `faces` and `labels` have one row for each image, excluded ones too, in the same order.
    """

    manifest: Manifest
    _faces: FaceColumns
    labels: pd.DataFrame
    folder: StudyFolder | None = None
    _earlier_photos: pd.DataFrame | None = None
    _stores: dict[str, ModelStore] = field(default_factory=dict)
    _predictions: dict[str, Predictions] = field(default_factory=dict)
    _maps: dict[tuple[str, str, bool], Maps] = field(default_factory=dict)
    _thumbnails: Recent[bytes | None] = field(default_factory=Recent)
    tone: Tone | None = None
    # The target, if it is not the expression, and the study whose labels it has replaced.
    target: str | None = None
    _for_expression: "Study | None" = None
    # This is not an argument of `__init__`, so a study that `replace` alters has no storage.
    _origin: tuple[DiskCache, pd.DataFrame] | None = field(default=None, init=False)

    @classmethod
    def open(cls, path: StrPath) -> Self:
        """Open a study folder. It needs neither the photos nor the models' files.

        Args:
            path: The folder, or `demo`.
        """
        folder = StudyFolder.find(path)
        storage = DiskCache.of(folder)
        manifest = folder.read_manifest()
        check_rows(folder.path, manifest.found)
        by_name = manifest.settings is not None
        index = storage if manifest.found > disk_cache.INDEXED_ABOVE else None
        faces, earlier = read_faces(folder.faces, manifest.found, index, by_name=by_name)
        labels = _read_labels(folder, faces, index)
        stores = {store.info.name: store for store in ModelStore.all_in(folder)}
        study = cls(manifest, faces, labels, folder, earlier, stores)
        if storage and storage.is_current:
            study._keep_in(storage)
        elif index:  # a command wrote meanwhile, so the index may not fit the rest
            faces, earlier = read_faces(folder.faces, manifest.found, None, by_name=by_name)
            study = cls(manifest, faces, _read_labels(folder, faces, None), folder, earlier, stores)
        return study

    @classmethod
    def from_table(
        cls,
        table: TableSource,
        *,
        classes: str | Sequence[str] | None = None,
        class_map: Mapping[str, str] | None = None,
        columns: Mapping[str, str] | None = None,
        unknown_labels: str | None = None,
    ) -> Self:
        """A study in memory, from a table as `trustskin import` takes it.

        Args:
            table: A file or a DataFrame, with a row for each image.
            classes: The names of coded classes, in order, or as in `1=happy,2=sad`.
            class_map: Renames or merges the model's classes, as in `{"calm": "neutral"}`.
            columns: Says which column has a role, as in `{"label": "emotion"}`.
            unknown_labels: `drop` or `keep` the faces whose label the model cannot predict.
        """
        imported = read_imported(table, classes, columns, unknown_labels, class_map=class_map)
        faces = imported.faces.reindex(columns=STORED)
        model = imported.predictions
        return cls(
            Manifest(len(faces)),
            FaceColumns.of(faces),
            _aligned(imported.labels.copy(), faces),
            _predictions={model.info.name: model} if model else {},
        )

    def _keep_in(self, storage: DiskCache) -> None:
        object.__setattr__(self, "_origin", (storage, self.labels.copy(deep=False)))

    @property
    def storage(self) -> DiskCache | None:
        """Where results are kept on disk. A study that is in memory or was altered has none."""
        if self._origin is None:
            return None
        storage, labels = self._origin
        return storage if _same_columns(labels, self.labels) else None

    @property
    def _index(self) -> DiskCache | None:
        indexed = self.tone is None and self.manifest.found > disk_cache.INDEXED_ABOVE
        return self.storage if indexed else None

    def _indexed(self, name: str, make: Callable[[], np.ndarray]) -> np.ndarray:
        """Return `make()`, which a large study keeps in its index.

        The values must depend only on the faces and the labels.
        """
        return self.kept([name], lambda: [make()])[0] if self._index else make()

    def kept(self, names: Sequence[str], make: Callable[[], list[np.ndarray]]) -> list[np.ndarray]:
        """Return `make()`, which all but small studies keep on disk, under a name for each array.

        The values must depend only on the faces and the labels.
        """
        storage = self.storage if self.tone is None and len(self) > _KEPT_ABOVE else None
        entries = [storage.read_columns(name) for name in names] if storage else []
        if entries and all(entries):
            return [entry["values"].to_numpy() for entry in entries if entry]
        arrays = make()
        if storage:
            pairs = zip(names, arrays, strict=True)
            storage.write_columns({name: {"values": values} for name, values in pairs})
        return arrays

    def shared(self, values: np.ndarray) -> np.ndarray:
        """A read-only copy of these values, which is held once however many cohorts have them.

        The cohorts of compared models mostly differ only in their answers.
        """
        given = values.tobytes(), values.dtype
        return remember(self.as_photographed, "shared", given, lambda: np.frombuffer(*given), 6)

    def _coded(self, name: str, values: Callable[[], pd.Series]) -> Codes:
        index, entries = self._index, (f"codes/{name}", f"values/{name}")
        codes, known = (index.read_columns(entry) if index else None for entry in entries)
        if codes and known:
            return Codes(codes["codes"].to_numpy(), pd.Index(known["values"].to_pandas()))
        found = Codes.of(values())
        if index:
            columns = {"codes": found.codes}, {"values": pa.array(found.values, pa.large_string())}
            index.write_columns(dict(zip(entries, columns, strict=True)))
        return found

    def label_codes(self, column: str) -> Codes:
        """A column of `labels` as integer codes."""
        return self._coded(f"labels/{column}", lambda: self.labels[column])

    @lazy
    def status_codes(self) -> Codes:
        return self._coded("faces/status", lambda: self.column("status"))

    @cached(8)
    def prediction_codes(self, model: str) -> Codes:
        return self._coded(f"predictions/{model}", lambda: self.predictions(model).answers)

    def __len__(self) -> int:
        return len(self.labels)

    @lazy
    def faces(self) -> pd.DataFrame:
        """All columns of the faces. For a large study, `column` and `columns` are cheaper."""
        return self.columns(*self._faces.names)

    def column(self, name: str) -> pd.Series:
        return self._faces.get([name])[name]

    def columns(self, *names: str) -> pd.DataFrame:
        return pd.DataFrame(self._faces.get(names), copy=False)

    def with_columns(self, **columns: pd.Series) -> Self:
        """The study with other values in these columns of `faces`, in memory only."""
        return replace(self, _faces=self._faces.replacing(columns))

    def with_labels(self, labels: pd.DataFrame) -> Self:
        """The study with other labels and attributes, which are given by image, in memory only."""
        return replace(self, labels=_aligned(labels.copy(), self.columns("image")))

    def with_target(
        self, target: str | None, labels: pd.Series, models: dict[str, Predictions], *scope: str
    ) -> Self:
        """The study with other labels and models. Its own labels become the column `expression`.

        `scope` tells it apart from others with the same target.
        """
        table = self.labels.assign(label=labels)
        if target and EXPRESSION not in table and self.labels["label"].notna().any():
            table[EXPRESSION] = self.labels["label"]
        study = replace(
            self,
            labels=table,
            target=target,
            _for_expression=self.for_expression,
            _stores={},
            _predictions=models,
            _maps={},
        )
        if self.storage:
            study._keep_in(self.storage.within("target", target, *scope))
        return study.snapshot

    @property
    def for_expression(self) -> "Study":
        """The study as it is stored, whatever the target and the tone."""
        return self.as_photographed if self._for_expression is None else self._for_expression

    @property
    def is_continuous(self) -> bool:
        return self.target in CONTINUOUS

    def with_tone(self, tone: Tone) -> Self:
        """The study with this tone's colours. A face that it has none for is `no_tone`."""
        study = self
        if len(tone.lacking):
            faces = self.columns("status", "reason")
            lacking = faces.index.isin(tone.lacking.index)
            study = self.with_columns(
                status=faces["status"].mask(lacking, schema.Status.NO_TONE.value),
                reason=tone.lacking.reindex(faces.index).where(lacking, faces["reason"]),
            )
        study = replace(study, tone=tone)
        if self.storage:
            study._keep_in(self.storage.within("tone", tone.name))
        return study.snapshot

    def __repr__(self) -> str:
        return f"<Study {self.name!r}: {len(self):,} images, models {list(self.all_models)}>"

    def _repr_html_(self) -> str:
        counts = self.faces["status"].value_counts().to_frame("images").to_html()
        return f"<p>{escape(repr(self)[1:-1])}</p>{counts}"

    def to_frame(self) -> pd.DataFrame:
        """Each image's measurement and labels. `export` adds its groups and its prediction."""
        return self.faces.join(self.labels[self.labels.columns.difference(self.faces.columns)])

    @lazy
    def snapshot(self) -> Self:
        """An immutable snapshot of the study. It shares its data, and no command updates it."""
        twin = object.__new__(type(self))
        object.__setattr__(twin, "__dict__", vars(self))
        return twin

    @property
    def name(self) -> str:
        return self.folder.path.resolve().name if self.folder else "table"

    @property
    def unfinished(self) -> int:
        """How many of the images found are still to be measured."""
        return max(0, self.manifest.found - len(self))

    @lazy
    def images(self) -> pd.Index:
        return pd.Index(self.column("image"))

    @lazy
    def measured(self) -> np.ndarray:
        return self.status_codes.isin([schema.Status.OK.value])

    @lazy
    def has_colours(self) -> bool:
        """False if it came from a table with no colours. All its faces then count as `measured`."""
        return self.manifest.settings is not None or bool(self.column("lab_l").notna().any())

    @property
    def size_in_words(self) -> str:
        images, measured = counted(len(self), "image"), int(self.measured.sum())
        return f"{measured:,} of {images} measured" if self.has_colours else f"{images}, no colours"

    @property
    def as_photographed(self) -> "Study":
        """The study whose `colours` are each photo's own, whatever the `tone`."""
        return self.snapshot if self.tone is None else self.tone.photographed

    @lazy
    def colours(self) -> Colours:
        """Every image's skin colour under the study's `tone`, NaN where it was not measured."""
        if self.tone is not None:
            return self.tone.colours
        values = side_by_side([*self._faces.get(schema.COLOUR).values()])
        return Colours(values[:, :3], values[:, 3:])

    def colours_at(self, rows: np.ndarray) -> Colours:
        """Return these rows' colours. Callers that ask for the same rows share one object."""
        in_use = self._colours_in_use
        # The keys are copied first, since other threads may be adding to the dictionary.
        for colours in [reference() for reference in in_use.keyrefs()]:
            if colours is not None and np.array_equal(in_use[colours], rows):
                return colours
        colours = self._colours_at(rows)
        in_use[colours] = rows
        return colours

    def _colours_at(self, rows: np.ndarray) -> Colours:
        """Select colours. The index maps those of all measured faces, which saves memory."""
        if self._index is None or not np.array_equal(rows, np.flatnonzero(self.measured)):
            return self.colours[rows]
        rgb = self._indexed("measured/rgb", lambda: self.colours.rgb[rows].ravel())
        lab = self._indexed("measured/lab", lambda: self.colours.lab[rows].ravel())
        return Colours(rgb.reshape(-1, 3), lab.reshape(-1, 3))

    @lazy
    def _colours_in_use(self) -> WeakKeyDictionary[Colours, np.ndarray]:
        return WeakKeyDictionary()

    @lazy
    def splits(self) -> tuple[str, ...]:
        return tuple(self.label_codes("split").values)

    def audit_split(self) -> str:
        """Return the default split: `test`, else `validation`, else all of an unsplit study."""
        for split in ("test", "validation"):
            if split in self.splits:
                return split
        if not self.splits:
            return EVERY_SPLIT
        if len(self.splits) == 1 and self.labels["split"].notna().all():
            return self.splits[0]
        raise InputError(
            f"The study has no test or validation split, only {examples(self.splits, 8)}.",
            Remedy("choose one", option="split", value="NAME"),
            Remedy("take every image", option="split", value=EVERY_SPLIT),
        )

    def in_split(self, split: str | None) -> np.ndarray:
        """Which images belong to the split. With None or `all`, every one."""
        name = split_name(split or EVERY_SPLIT)
        if name in self.splits:
            return self.label_codes("split").isin([name])
        if name != EVERY_SPLIT:
            raise unknown("split", split, (*self.splits, EVERY_SPLIT))
        return np.ones(len(self), dtype=bool)

    def match(self, table: Table, values: pd.DataFrame, split: str | None = None) -> Join:
        """Match a table's rows to the study's images. See `join` for `values`."""
        missing = np.flatnonzero(self.column("status") == schema.Status.MISSING.value).tolist()
        images, splits = self.images.tolist(), self.labels["split"].tolist()
        return join(table, values, images, splits, only_split(split), missing=missing)

    @property
    def models(self) -> tuple[str, ...]:
        """The models that predict the expression, or the study's target if it has one."""
        return tuple(name for name, info in self.all_models.items() if not info.values_only)

    @property
    def all_models(self) -> dict[str, ModelInfo]:
        """Also those that predict only valence, arousal or action units."""
        return {name: each.info for name, each in (self._stores or self._predictions).items()}

    def predictions(self, model: str | None = None) -> Predictions:
        """A model's predictions, in the order of the study's faces.

        Args:
            model: Its name. By default the first model.
        """
        name = self._model_name(model)
        if name not in self._predictions:
            self._predictions[name] = self._read_predictions(self._stores[name])
        return self._predictions[name]

    def _read_predictions(self, store: ModelStore) -> Predictions:
        index, entry = self._index, f"models/{store.path.name}"
        if not (columns := index and index.read_columns(entry)):
            seen = [self.seen_in(digests) for digests in store.training_digests()]
            predictions = store.read(self.columns("image", "digest"), seen)
            if not (columns := index and index.mapped_copy(entry, predictions.columns())):
                return predictions
        return Predictions.from_columns(store.info, columns)

    def why_not_runnable(self, model: str) -> str | None:
        """What to do if these predictions came from a table, and the model itself is needed."""
        runnable = [name for name, store in self._stores.items() if store.info.input]
        if model in runnable:
            return None
        fix = Remedy("run one", command="predict", option="model", value="FILE")
        if runnable:
            fix = Remedy("choose one that TrustSkin ran", option="model-name", value=runnable[0])
        return Message(
            f"The predictions {model!r} came from a table, and this needs the model itself.", fix
        )

    @property
    def has_experiments(self) -> bool:
        """Whether its folder's maps, probes and training runs are of these labels and models."""
        return self.folder is not None and self._for_expression is None

    def model_store(self, model: str | None = None) -> ModelStore:
        return self._stores[self._model_name(model)]

    def _model_name(self, model: str | None) -> str:
        if model is not None and model in self.all_models:
            return model
        if self.target and (model in self.for_expression.all_models or not self.models):
            lacks, add = f"has no predictions of {self.target}.", Remedy("add them", "predict")
            if not self.models:
                raise InputError(f"The study {lacks}", add)
            having = f"The study has those of {examples(self.models, 8)}."
            raise InputError(f"The model {model!r} {lacks} {having}", add)
        if not self.models:
            raise InputError("The study has no predictions.", Remedy("add them", command="predict"))
        if model is not None:
            runs = runs_named(self.models, model)
            raise PooledError(runs) if runs[1:] else unknown("model", model, self.models)
        return self.models[0]

    def seen_in(self, digests: Collection[str]) -> np.ndarray:
        """Mark the faces that a model has seen if it was trained on these photos.

        That covers the photos under any name, their edited versions, and other photos of the same
        people.
        """
        seen = self.column("digest").isin(digests)
        if self._earlier_photos is not None:
            earlier = self._earlier_photos
            seen |= self.column("image").isin(earlier["image"][earlier["digest"].isin(digests)])
        subjects = self.labels["subject"]
        return (seen | subjects.isin(subjects[seen].dropna())).to_numpy()

    def maps(
        self, model: str | None = None, method: str | None = None, *, of_label: bool = False
    ) -> Maps | None:
        """The maps of the predicted class, or of the label. None if this method made none.

        The default method is Grad-CAM, or failing that, the first that has maps.
        """
        name = self._model_name(model)
        if method is None and (name, "gradcam", of_label) not in self._maps:
            made = map_methods(self._stores[name]) if name in self._stores else []
            method = next(iter(made), None)
        method = method or "gradcam"
        key = (name, method, of_label)
        if key not in self._maps:
            if name not in self._stores or not self._stores[name].maps(method).numbers():
                return None
            targets = self.labels["label"] if of_label else self.predictions(name).predicted
            self._maps[key] = Maps(
                self._stores[name].maps(method), self.columns("image", "digest"), targets
            )
        return self._maps[key]

    def keys(self, rows: np.ndarray) -> list[dict[str, str]]:
        """The name and digest of each photo, which tie a stored result to it."""
        faces = self.columns("image", "digest").iloc[rows]
        pairs = zip(faces["image"], faces["digest"], strict=True)
        return [{"image": image, "digest": digest} for image, digest in pairs]

    def thumbnails(self, rows: np.ndarray) -> list[bytes | None]:
        """These faces' JPEG thumbnails, where they have one."""
        if self.folder is None or self.manifest.settings is None:
            return [None] * len(rows)
        return self._thumbnails.get(rows, partial(self._stored, "thumbnail"))

    def _stored(self, column: str, rows: list[int]) -> list[bytes | None]:
        places = self.columns("shard", "row").iloc[rows]
        return [row[column] for row in stored_folder(self).faces.fetch(places, [column])]

    def landmarks(self, rows: np.ndarray) -> list[np.ndarray | None]:
        """These faces' points as `[point, x and y]` in their photos, where they have any."""
        if self.folder is None or self.manifest.settings is None:
            return [None] * len(rows)
        stored = self._stored("landmarks", rows.tolist())
        return [np.reshape(each, (-1, 2)) if each else None for each in stored]

    def skin_mask(self, row: int) -> np.ndarray | None:
        """Which pixels of the face's thumbnail gave its colour."""
        if self.folder is None or self.manifest.settings is None:
            return None
        [packed] = self._stored("masks", [row])
        return unpack_masks(packed)[self.manifest.settings.mask] if packed else None

    def boxes(self, rows: np.ndarray) -> list[Box | None]:
        """These faces' boxes, where a face was found."""
        boxes = self.columns(*schema.BOX).iloc[rows].to_numpy(float)
        return [None if np.isnan(box).any() else Box(*box) for box in boxes]


def _read_labels(folder: StudyFolder, faces: FaceColumns, index: DiskCache | None) -> pd.DataFrame:
    if not (columns := index and index.read_columns("labels")):
        labels = _aligned(folder.read_labels(), pd.DataFrame(faces.get(["image"])))
        texts = {str(name): pa.array(labels[name]) for name in labels}
        if not (columns := index and index.mapped_copy("labels", texts)):
            return labels
    return pd.DataFrame({name: each.to_pandas() for name, each in columns.items()}, copy=False)


def _same_columns(opened: pd.DataFrame, now: pd.DataFrame) -> bool:
    """Whether no column was assigned to. Arrow's arrays cannot be changed in place."""

    def text(column: pd.Series) -> object:
        return getattr(column.array, "__arrow_array__", object)()

    return opened.columns.equals(now.columns) and all(
        text(opened[name]) is text(now[name]) for name in opened.columns
    )


def _aligned(labels: pd.DataFrame, faces: pd.DataFrame) -> pd.DataFrame:
    """Put labels in the faces' order. This empties `labels`, so they are never in memory twice."""
    rows = latest_places(labels.index.to_frame(name="image"), faces, ["image"])
    labels.index = pd.RangeIndex(len(labels))
    aligned = {}
    for name in dict.fromkeys(["label", "split", "subject", *labels.columns]):
        if name in labels:
            aligned[name] = labels.pop(name).astype(str).array.take(rows, allow_fill=True)
        else:
            aligned[name] = pd.Series(index=range(len(rows)), dtype=str).array
        hand_back(len(rows))
    return pd.DataFrame(aligned, copy=False)


def only_split(split: str | None) -> str | None:
    """Return the usual spelling of a split, or None if every image is meant."""
    return None if split in (None, EVERY_SPLIT) else split_name(str(split))


def stored_folder(study: Study | StrPath) -> StudyFolder:
    """The folder of a study that a command is about to add to."""
    if not isinstance(study, Study):
        return StudyFolder.find(study)
    if study.folder is None:
        raise InputError("This study is only in memory.", Remedy("save it", command="import"))
    return study.folder


def updated(study: Study | StrPath) -> Study:
    """Reopen a study after a command. If a `Study` was passed in, it is updated in place."""
    fresh = Study.open(stored_folder(study).path)
    if not isinstance(study, Study) or study is study.snapshot:
        return fresh
    object.__setattr__(study, "__dict__", vars(fresh))
    return study


def as_study(study: Study | StrPath) -> Study:
    """Return a snapshot, so that the study cannot change during an analysis."""
    return (study if isinstance(study, Study) else Study.open(study)).snapshot
