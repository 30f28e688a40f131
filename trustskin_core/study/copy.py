"""A copy of a study to work on or to share: whole or one split, with or without its faces."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd

from trustskin_core.errors import InputError, examples
from trustskin_core.files import StrPath
from trustskin_core.study import schema
from trustskin_core.study.experiments import deletion_shards, probe_shards
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.manifest import recall, remember
from trustskin_core.study.maps import map_methods
from trustskin_core.study.model_store import MAP_OPTIONS, ModelStore
from trustskin_core.study.ratings import SIMULATED, UNNAMED, ratings_of, store_ratings
from trustskin_core.study.relit import relit_shards
from trustskin_core.study.shards import ROWS_PER_SHARD, Shards
from trustskin_core.study.study import Study, stored_folder
from trustskin_core.tables.names import split_name

# Where a copy without faces looks for its photos, so that it need not say where they were.
PHOTOS = "photos"


def copy_study(
    study: Study | StrPath,
    output: StrPath,
    *,
    split: str | None = None,
    faces: bool = True,
    overwrite: bool = False,
) -> Study:
    """Copy a study. Photos and model files that lie inside it go along.

    Args:
        study: A study, or its folder.
        output: The folder to make.
        split: Keeps only this split, and the digests of the same people's other photos, so that a
            model trained on those is still not audited on these people.
        faces: If false, the copy has no thumbnails, landmarks, maps, marks, photos or model files,
            and does not say where any of them are. It audits as the original does.
        overwrite: Replaces a study, but never a folder that holds anything else.
    """
    source = stored_folder(study)
    original = Study.open(source.path)
    kept = original.faces[original.in_split(split)]
    target = StudyFolder.for_output(output)
    old, new = source.path.resolve(), target.path.resolve()
    if new.is_relative_to(old) or old.is_relative_to(new):
        raise InputError(f"{target.path} overlaps the study itself. Choose a folder outside it.")
    with target.locked():
        target.check_free(overwrite=overwrite)
        # These may be the only copy of someone's photos, and left in place they would be shared.
        if others := target.kept_on_clearing():
            raise InputError(
                f"{target.path} also holds {examples(others)}, which --overwrite does not delete. "
                "Remove that yourself, or choose another folder."
            )
        with target.replaced() as draft:
            _Copy(original, source, kept, draft, target.path, faces).write(split)
        return Study.open(target.path)


def _image_of(mark: bytes) -> str | None:
    try:
        return json.loads(mark)["image"]
    except ValueError:  # blank, or still being written
        return None


class _Copy:
    """Writes into `draft` what will then be moved to `final`."""

    def __init__(
        self,
        original: Study,
        source: StudyFolder,
        kept: pd.DataFrame,
        draft: StudyFolder,
        final: Path,
        faces: bool,
    ) -> None:
        self._original, self._source, self._kept = original, source, kept
        self._draft, self._final, self._faces = draft, final, faces
        self._whole = len(kept) == len(original)

    def write(self, split: str | None) -> None:
        original, labels = self._original, self._source.read_labels()
        unfinished = original.unfinished
        if split is not None and split_name(split) in original.splits:
            labels = labels[labels["split"] == split_name(split)]
            waiting = int((~labels.index.isin(self._kept["image"])).sum())
            unfinished = min(unfinished, waiting)
        self._draft.write_labels(labels)
        if len(listed := self._source.read_listed()):
            self._draft.write_listed(listed[listed.index.isin(labels.index)])
        if (named := self._source.read_folder_labels()) is not None:
            self._draft.write_folder_labels(named[named.index.isin(labels.index)])
        self._write_faces()
        self._write_rows(relit_shards(self._source), relit_shards(self._draft))
        for store in ModelStore.all_in(self._source):
            self._write_model(store)
        if self._faces:
            self._write_marks()
        self._write_ratings()
        # Its results rest on several splits, so they would not describe a copy of one.
        if self._whole:
            self._write_mitigation()
        found, photos = len(self._kept) + unfinished, self._photos()
        self._draft.write_manifest(replace(original.manifest, found=found, photos=photos))

    def _write_faces(self) -> None:
        if len(related := self._related_photos()):
            self._draft.faces.append(related)
        private = () if self._faces else (*schema.BULKY, "stamp")
        columns = [name for name in schema.FACES.names if name not in private]
        stored = self._kept.sort_values(["shard", "row"])
        if self._original.manifest.settings is None:
            self._draft.faces.append(stored)
            return
        for start in range(0, len(stored), ROWS_PER_SHARD):
            places = stored.iloc[start : start + ROWS_PER_SHARD]
            self._draft.faces.append(self._source.faces.fetch(places, columns))

    def _write_marks(self) -> None:
        images = set(self._kept["image"])
        for file in self._source.reviews.glob("*.jsonl"):
            lines = [line for line in file.read_bytes().splitlines() if _image_of(line) in images]
            self._draft.reviews.mkdir(exist_ok=True)
            (self._draft.reviews / file.name).write_bytes(b"\n".join(lines))

    def _write_ratings(self) -> None:
        """The audit needs them, so a copy without faces has them too, but not the raters' names."""
        given, kept = ratings_of(self._original).current, self._kept.index
        subjects = self._original.labels["subject"][kept]
        # Those with no time are a column of the labels.
        given = given[
            (given["row"].isin(kept) | given["subject"].isin(subjects)) & (given["time"] != "")
        ]
        if not self._faces:
            raters = given["rater"]
            numbered = [f"rater {number + 1}" for number in pd.factorize(raters)[0]]
            nobody = (raters == UNNAMED) | raters.str.startswith(SIMULATED)
            given = given.assign(rater=raters.where(nobody, numbered))
        if len(given):
            store_ratings(self._draft, given)

    def _related_photos(self) -> pd.DataFrame:
        """The digests of other photos of the kept people, as earlier versions of a kept image.

        A model knows its training photos only by digest, and the study links those to people. Cut
        that link, and a person's test photos would pass as unseen, for models added later too.
        """
        original, kept = self._original, self._kept
        history = self._source.faces.read(["image", "digest"])[["image", "digest"]].dropna()
        subject_of = original.labels["subject"].set_axis(original.column("image"))
        named = subject_of[kept["image"]].dropna().drop_duplicates()
        image_of = pd.Series(named.index, index=named.to_numpy())
        stand_in = history["image"].map(subject_of).map(image_of)
        history["image"] = history["image"].where(history["image"].isin(kept["image"]), stand_in)
        rows = history[history["digest"] != ""].dropna().drop_duplicates()
        return rows[~pd.MultiIndex.from_frame(rows).isin(self._keys())]

    def _keys(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(self._kept[["image", "digest"]])

    def _write_rows(self, source: Shards, target: Shards) -> None:
        """Those about the kept photos as they are now, in their order, since the latest counts."""
        rows = source.read(["image", "digest"])
        rows = rows[pd.MultiIndex.from_frame(rows[["image", "digest"]]).isin(self._keys())]
        for _, places in rows.groupby("shard"):
            target.append(source.fetch(places, source.schema.names))

    def _write_model(self, store: ModelStore) -> None:
        ways = store.info.file
        if ways:
            ways = self._carry(ways) if self._faces else (Path(ways[-1]).name,)
        new = ModelStore(self._draft.models / store.path.name, replace(store.info, file=ways))
        new.begin(store.training_digests())
        self._write_rows(store.predictions, new.predictions)
        self._write_rows(probe_shards(store), probe_shards(new))
        if self._faces:
            for method in map_methods(store):
                self._write_rows(store.maps(method), new.maps(method))
                if (options := store.maps(method).folder / MAP_OPTIONS).exists():
                    self._copy_file(options, self._source.path)
                self._write_rows(deletion_shards(store, method), deletion_shards(new, method))

    def _write_mitigation(self) -> None:
        for file in self._source.mitigation.rglob("[!.]*"):
            if file.is_file():
                self._copy_file(file, self._source.path)

    def _copy_file(self, file: Path, root: Path) -> None:
        new = self._draft.path / file.relative_to(root)
        new.parent.mkdir(parents=True, exist_ok=True)
        # Not the permissions: an installed demo may be read-only.
        shutil.copyfile(file, new)

    def _photos(self) -> tuple[str, ...]:
        ways = self._original.manifest.photos
        if not ways:
            return ways
        return self._carry(ways) if self._faces else (PHOTOS,)

    def _carry(self, ways: tuple[str, ...]) -> tuple[str, ...]:
        """Copy what these ways lead to if it lies inside the study, and give the ways to it."""
        root, found = self._source.path.resolve(), recall(ways, self._source.path)
        if found is None:
            return ways[-1:]
        if found == root or not found.is_relative_to(root):
            return remember(found, self._final)
        files = (
            [found] if found.is_file() else [path for path in found.rglob("*") if path.is_file()]
        )
        if ways == self._original.manifest.photos and not self._whole:
            files = [found / image for image in self._kept["image"][self._kept["digest"] != ""]]
            # An archive or a table of photos cannot be divided, so it stays where it is.
            if not all(file.is_file() for file in files):
                return remember(found, self._final)
        for file in files:
            self._copy_file(file, root)
        return (found.relative_to(root).as_posix(),)
