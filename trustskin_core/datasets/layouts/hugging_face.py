"""Parquet files with a column of images, as Hugging Face's `datasets` writes them."""

import json
import re

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from trustskin_core.datasets.layouts.layout import SET_ASIDE, Contents, Layout, beside
from trustskin_core.datasets.sources import image_columns, part_of
from trustskin_core.errors import InputError, examples
from trustskin_core.tables.boxes import BOX_ROLES, read_boxes
from trustskin_core.tables.labels import LABEL_ROLES, read_labels
from trustskin_core.tables.names import evaluation_splits, split_among
from trustskin_core.tables.table import read_table

_UNLABELLED = -1


def read(contents: Contents) -> Layout | None:
    files = [file for file in contents.other_files if file.lower().endswith(".parquet")]
    words = {file: re.split(r"[/\-_.]", file) for file in files}
    plain = evaluation_splits(word for file in files for word in words[file])
    parts = []
    for file in files:
        split = split_among(words[file]) or split_among([plain.get(w, w) for w in words[file]])
        try:
            with contents.source.open(file) as opened, pq.ParquetFile(opened) as parquet:
                if image_columns(parquet.schema_arrow) and parquet.metadata.num_rows:
                    rows = _rows(contents, file, parquet)
                    parts.append(rows if "split" in rows else rows.assign(split=split))
        except (pa.ArrowException, OSError):
            raise InputError(
                f"{file} cannot be read as Parquet. Copy it again, or move it away."
            ) from None
    return Layout.listed("Parquet with an image column", pd.concat(parts)) if parts else None


def _rows(contents: Contents, file: str, parquet: pq.ParquetFile) -> pd.DataFrame:
    schema = parquet.schema_arrow
    column, *others = image_columns(schema)
    if others:
        raise InputError(
            f"{file} has images in {examples([column, *others])}. Name one column 'image'."
        )
    plain = [
        field.name
        for field in schema
        if not pa.types.is_nested(field.type) and field.type not in (pa.binary(), pa.large_binary())
    ]
    frame = parquet.read(plain).to_pandas(ignore_metadata=True) if plain else pd.DataFrame()
    frame = frame.loc[:, ~frame.columns.astype(str).str.startswith("__index")]
    for name in frame.columns:
        frame[name] = _named(file, frame[name], _class_names(schema, name))
    images = _images(contents, file, parquet, column)
    frame = frame.rename(columns={"image": "table_image"}).assign(image=images)
    table = read_table(frame, (*LABEL_ROLES, *BOX_ROLES), contents.columns)
    table = table.renamed(file)
    if "label" in table:
        table = table.without("label", str(_UNLABELLED))
        if contents.labelled and table.cells["label"].str.isdecimal().any():
            table = table.without("label", *table.cells["label"].dropna().unique())
    boxes, box_columns = read_boxes(table)
    rows = read_labels(table, contents.classes, box_columns).assign(image=images, box=boxes)
    if "label" in rows:
        rows[SET_ASIDE] = pd.Series("unlabelled", index=rows.index).where(rows["label"].isna())
    return rows


def _images(contents: Contents, file: str, parquet: pq.ParquetFile, column: str) -> list[str]:
    """Each row's id. A row with no bytes of its own stands for the file at its path."""
    images: list[str] = []
    for batch in parquet.iter_batches(256, columns=[column], use_threads=False):
        photos = pa.chunked_array([batch[0]])
        embedded = part_of(photos, "bytes").is_valid().to_pylist()
        for has_bytes, path in zip(embedded, part_of(photos, "path").to_pylist(), strict=True):
            outside = None if has_bytes or not path else _file_at(contents, file, path)
            # The id ends in the photo's name, so that tables can refer to it by that name.
            name = re.split(r"[\\/]", path or "")[-1]
            images.append(outside or f"{file}/{len(images):06d}/{name}".removesuffix("/"))
    return images


def _file_at(contents: Contents, file: str, path: str) -> str | None:
    """The photo that a row's path refers to. The path may be absolute, and from another machine."""
    parts = [part for part in re.split(r"[\\/]+", path) if part not in ("", ".")]
    for start in range(len(parts)):
        ending = "/".join(parts[start:])
        for candidate in (beside(file, ending), ending):
            if contents.source.file_stamp(candidate):
                return candidate
    return None


def _class_names(schema: pa.Schema, column: str) -> list[str] | None:
    try:
        names = json.loads(schema.metadata[b"huggingface"])["info"]["features"][column]["names"]
    except (KeyError, TypeError, ValueError):
        return None
    return [str(name) for name in names] if isinstance(names, list) else None


def _named(file: str, codes: pd.Series, names: list[str] | None) -> pd.Series:
    if names is None or not pd.api.types.is_numeric_dtype(codes):
        return codes
    beyond = codes[codes.notna() & ~codes.between(_UNLABELLED, len(names) - 1)]
    if len(beyond):
        raise InputError(
            f"{file} has the code {beyond.iloc[0]:g} in {codes.name!r}, but names only "
            f"{len(names)} classes. Correct its metadata."
        )
    return codes.map(dict(enumerate(names)))
