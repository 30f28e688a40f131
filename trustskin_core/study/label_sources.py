"""Where each label and attribute came from, so that one source can be replaced on its own.

From the weakest to the strongest, the sources are the names of the photos' folders, the data set's
own layout, the tables given to `measure` or `import`, and what was added to the study afterwards.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from trustskin_core.runtime.files import digest
from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.shards import read_frame, write_parquet
from trustskin_core.tables.names import EMOTIONS
from trustskin_core.tables.table import TableFile, TableSource

# Names of the sources that are not tables. A layout's name starts with `LAYOUT`.
UNKNOWN, LAYOUT, ADDED = "unknown", "layout", "added"
# A column for the labels that are only a folder's name.
FOLDER_NAME = ".folder_name"
# A row with a digest applies only to that photo. Other rows apply to any photo with their name.
_DIGEST, _SOURCE = ".digest", ".source"


@dataclass
class LabelSources:
    """Each source's cells, indexed by image. Later tables outrank earlier ones."""

    sources: dict[str, pd.DataFrame]

    @classmethod
    def read(cls, folder: StudyFolder) -> Self:
        rows = read_frame(folder.label_sources, [_SOURCE, "image"]).set_index("image")
        parts = rows.groupby(rows.pop(_SOURCE).to_numpy(), sort=False)
        return cls({str(name): cells.dropna(axis=1, how="all") for name, cells in parts})

    def write(self, folder: StudyFolder) -> None:
        parts = [cells.assign(**{_SOURCE: name}) for name, cells in self.sources.items()]
        rows = pd.concat(parts) if parts else pd.DataFrame(columns=[_SOURCE])
        write_parquet(rows.astype(str).rename_axis("image").reset_index(), folder.label_sources)

    def combined(self, digests: pd.Series, *, folder_names: bool = True) -> pd.DataFrame:
        """Merge the sources for images with these digests. The strongest source wins each cell."""
        labels = _no_cells()
        for name in sorted(self.sources, key=_strength):
            for cells in _holding(self.sources[name], digests):
                labels = _laid_over(labels, cells)
        if not folder_names:
            return labels.drop(columns=FOLDER_NAME, errors="ignore")
        if FOLDER_NAME in labels:
            labels = labels.copy()
            names = labels.pop(FOLDER_NAME)
            if "label" in labels:
                names = _beside_folders(labels.pop("label"), names)
            labels.insert(0, "label", names)
        return labels

    def add(self, cells: pd.DataFrame) -> None:
        """Add cells that override every other source. An empty cell changes nothing."""
        earlier = self.sources.get(ADDED, _no_cells())
        tied = _tied(earlier)
        merged = _laid_over(earlier[~tied], self.spelt_alike(cells))
        self.sources[ADDED] = pd.concat([earlier[tied], merged]) if tied.any() else merged

    def take(
        self,
        name: str,
        cells: pd.DataFrame,
        *,
        split: str | None = None,
        complete: bool = True,
        alone: bool = False,
    ) -> None:
        """Add a table or a layout, and replace its earlier edition.

        Args:
            name: Identifies the source. A layout's name begins with `LAYOUT`.
            cells: Its labels and attributes, by image.
            split: The one split that it covers.
            complete: Whether an image that it no longer lists was removed on purpose.
            alone: Whether it also replaces every source that is not stronger.
        """
        cells, listings = self.spelt_alike(cells), [each for each in self.sources if each != ADDED]
        editions = [each for each in listings if self._is_edition(each, name, cells, alone)]
        if name.startswith(LAYOUT):
            cells = cells[self._undescribed(cells.index, editions)]
        if ADDED in self.sources:
            self._yield_to_edits(cells, listings, first_time_too=not name.startswith(LAYOUT))
        earlier = pd.concat([_no_cells(), *(self.sources.pop(each) for each in editions)])
        staying = ~earlier.index.isin(cells.index) & ~earlier.index.duplicated(keep="last")
        if complete:
            splits = earlier.reindex(columns=["split"])["split"].to_numpy()
            staying &= (splits != split) & (split is not None)
        self.sources[name] = pd.concat([cells, earlier[staying]]) if staying.any() else cells

    def _is_edition(self, known: str, name: str, cells: pd.DataFrame, alone: bool) -> bool:
        """Whether the new cells are a later edition of a known source, perhaps under a new name."""
        earlier = self.sources[known]
        own, theirs = ({*each.columns} - {_DIGEST, FOLDER_NAME} for each in (cells, earlier))
        if name.startswith(LAYOUT):
            fits = known == UNKNOWN and theirs <= own and _repeats_labels(cells, earlier)
            return known == name or fits or (alone and known.startswith(LAYOUT))
        # If each has columns that the other lacks, they are two different tables.
        fits = (own <= theirs or theirs <= own) and _repeats_labels(cells, earlier)
        return known == name or fits or alone

    def _undescribed(self, images: pd.Index, editions: list[str]) -> np.ndarray:
        """Select the images that this layout had before, or that no other source describes."""
        own, taken = np.zeros((2, len(images)), dtype=bool)
        for name, cells in self.sources.items():
            if name in editions:
                own |= images.isin(cells.index)
            elif name != ADDED:
                taken |= images.isin(cells.index[~_tied(cells)])
        return own | ~taken

    def _yield_to_edits(
        self, cells: pd.DataFrame, listings: list[str], *, first_time_too: bool
    ) -> None:
        """Let edited cells of a table override labels that were added to the study.

        A cell that the table only repeats does not override them.
        """
        added = self.sources[ADDED].copy()
        columns = added.columns.intersection(cells.columns)
        said = pd.concat([_no_cells(), *(self.sources[name] for name in listings)])
        said = said[said.index.isin(added.index)].reindex(columns=columns).astype(str)
        was = said.groupby(level=0).last().reindex(added.index)
        now = cells[columns].reindex(added.index)
        edited = now.notna() & (now != was) & (was.notna() | first_time_too)
        added[columns] = added[columns].mask(edited.to_numpy(dtype=bool))
        self.sources[ADDED] = added

    @property
    def has_ties(self) -> bool:
        return any(_DIGEST in cells for cells in self.sources.values())

    def tie_to(self, digests: pd.Series) -> None:
        """Bind each row to the photo that now has its name, so that it applies to no other."""
        for name, cells in self.sources.items():
            present = digests.reindex(cells.index).fillna("").to_numpy()
            own = cells.reindex(columns=[_DIGEST])[_DIGEST].astype(str)
            cells = cells.assign(**{_DIGEST: own.where(own.notna().to_numpy(), present)})
            if cells.index.has_duplicates:
                cells = (
                    cells.groupby([cells.index, _DIGEST], sort=False).last().reset_index(_DIGEST)
                )
            self.sources[name] = cells

    def spelt_alike(self, cells: pd.DataFrame) -> pd.DataFrame:
        """The cells as text, with each column's name in the case that the study already uses."""
        spelt = {name.casefold(): name for each in self.sources.values() for name in each.columns}
        cells = cells.rename(columns=lambda name: spelt.get(name.casefold(), name))
        return cells.loc[:, ~cells.columns.duplicated()].astype(str)


def table_name(table: TableSource) -> str:
    """A name for a source that stays the same when its file is edited, and shows no path."""
    if isinstance(table, pd.DataFrame):
        return f"table {digest(pd.util.hash_pandas_object(table.astype(str)).to_numpy().tobytes())}"
    file = table.name if isinstance(table, TableFile) else Path(table).expanduser().resolve()
    return f"table {digest(os.fsencode(file))}"


def _no_cells() -> pd.DataFrame:
    return pd.DataFrame(index=pd.Index([], name="image", dtype=str))


def _strength(source: str) -> int:
    if source.startswith(LAYOUT):
        return 1
    return {UNKNOWN: 0, ADDED: 3}.get(source, 2)


def _tied(cells: pd.DataFrame) -> np.ndarray:
    return cells.reindex(columns=[_DIGEST])[_DIGEST].notna().to_numpy()


def _holding(cells: pd.DataFrame, digests: pd.Series) -> list[pd.DataFrame]:
    """Return the rows that apply: first those bound by digest, then those matched by name."""
    if _DIGEST not in cells:
        return [cells]
    same = cells[_DIGEST].to_numpy() == digests.reindex(cells.index).to_numpy()
    tied, cells = _tied(cells), cells.drop(columns=_DIGEST)
    return [part.dropna(axis=1, how="all") for part in (cells[tied & same], cells[~tied])]


def _laid_over(weaker: pd.DataFrame, stronger: pd.DataFrame) -> pd.DataFrame:
    if not len(weaker):
        return stronger
    order = list(dict.fromkeys([*weaker.columns, *stronger.columns]))
    return stronger.combine_first(weaker).reindex(columns=order).astype(str)


def _repeats_labels(cells: pd.DataFrame, earlier: pd.DataFrame) -> bool:
    """Whether a table gives most of an earlier one's labels again, as its next edition would."""
    if "label" not in cells or "label" not in earlier:
        return False
    labels = earlier["label"].dropna()
    return 2 * (cells["label"].reindex(labels.index) == labels).sum() > len(labels)


def _beside_folders(given: pd.Series, names: pd.Series) -> pd.Series:
    """Fill in missing labels from folder names.

    If tables relabel most of a folder, its name is not a class, so it is not used for the other
    photos.
    """
    renamed = given.notna().groupby(names).transform("mean") > 0.5
    return given.fillna(names.mask(renamed & ~names.isin([*EMOTIONS, *given.dropna().unique()])))
