"""People and clips, as the names of files and folders show them."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trustskin_core.study.copies import NO_SETS, as_sets
from trustskin_core.study.study import Codes
from trustskin_core.tables.names import EMOTIONS, SPLITS, class_name, split_name

# Fewer than many sets may be views, ages or steps of a scale, so they need more evidence.
_FEWEST_SETS, _MANY_SETS = 5, 20
_MOST, _SOME, _LARGEST = 0.8, 0.1, 0.5
_SAMPLE = 1000
_FOLDER_DEPTHS = (2, 1, 0)
_ENDING = r"(\.[A-Za-z][A-Za-z0-9]{1,3})?(#\d+)?$"
# Hashes and dates hold digits that repeat by accident. UTKFace's names start with an age.
_ACCIDENTAL = r"^[0-9a-fA-F]{8}|^\D*(19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d|^\d+_\d_\d_\d{13}"
# RaFD's names start with the camera's angle.
_FIRST_NUMBER = r"^(?i:(?:cam|camera|view|rafd)[-_]?\d+[-_])?(?P<who>\D*\d+)\D"
_SECOND_NUMBER = r"^(?P<who>\D*\d+\D+\d+)\D"
_BEFORE_LAST_NUMBER = r"^(?P<who>.+?)[-_. ]+(?i:frame|img|image|f)?[-_ ]?\d{1,6}$"
_DATE = r"(19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d$"
_SHARD = r"^(\d+|[0-9a-f]{1,2})$"
# These words say where a photo is kept or what it shows, and not whose it is. A number after one
# of the first changes nothing, as in `batch_3`. After the second it does, as in `photo_3_crop`.
_BINS = "batch|chunk|class|label|fold|folder|part|set|shard|group|split|monk|mst|type|tone|age"
_KINDS = (
    "data|dataset|img|images?|pic|picture|photos?|file|dsc|faces?|frames?|row|sample|aligned|crop"
    "|cropped|original|front|fitzpatrick|skin|light|medium|dark|very|fair|tan|brown|intermediate"
    "|white|black|asian|east|southeast|south|indian|latino|hispanic|middle|eastern|african"
    "|caucasian|other|male|female|m[ae]n|wom[ae]n"
)


def sets_by_name(images: pd.Series, labels: Codes) -> np.ndarray:
    """Each image's set, or -1, by the coarsest part of the names that repeats as people would."""
    paths = pa.array(images, pa.large_string())
    some = paths.take(np.arange(0, len(paths), 1 + len(paths) // _SAMPLE))
    classes = {*EMOTIONS, *(name for name in labels.values if not name.isdigit())}
    best, covers = NO_SETS, False
    for pattern, in_folders in _patterns(_stems(some), classes):
        seen = _who(some if in_folders else _stems(some), pattern).drop_null()
        if len(seen) < _SOME * len(some) or len(seen.unique()) < _FEWEST_SETS:
            continue
        sets = _sets(paths, pattern, in_folders, labels, classes)
        most = len(seen) >= _MOST * len(some)
        # Sets that cut across a few coarser ones are people, as under several cameras.
        if len(sets) and (not len(best) or most > covers or (most and _crosses(sets, best))):
            best, covers = sets, most
        if covers and best.max() + 1 >= _MANY_SETS:
            break
    return best


def _crosses(fine: np.ndarray, coarse: np.ndarray) -> bool:
    """Whether there are more fine sets, and most lie in several coarse ones."""
    spans = pd.Series(coarse).groupby(fine).nunique().drop(-1, errors="ignore")
    return bool(fine.max() > coarse.max() and (spans > 1).mean() > _MOST)


def _patterns(stems: pa.Array, classes: set[str]) -> Iterator[tuple[str, bool]]:
    """From coarse to fine. Each says whether it is for a path, or else for a file's stem."""
    for depth in _FOLDER_DEPTHS:
        yield rf"(?:^|/)(?P<who>[^/]+)(?:/[^/]+){{{depth + 1}}}$", True
    if _share(stems, _ACCIDENTAL) < _LARGEST:
        label = "(?i:{})".format("|".join(re.escape(name) for name in sorted(classes)))
        yield rf"^(?P<who>\D*?[^-\d_. ])[-_. ]+(?:{label}(?:[-_. ]*\d{{1,6}})?|\d{{1,6}})$", False
        # In random letters and digits, the first number means nothing.
        if len(pc.replace_substring_regex(stems, r"\d.*", "").unique()) <= _MANY_SETS:
            yield _FIRST_NUMBER, False
            yield _SECOND_NUMBER, False
    # A hash may name a clip, but only as a whole.
    if _share(_who(stems, _BEFORE_LAST_NUMBER), _DATE) < _LARGEST:
        yield _BEFORE_LAST_NUMBER, False


def _sets(
    paths: pa.Array, pattern: str, in_folders: bool, labels: Codes, classes: set[str]
) -> np.ndarray:
    """Empty if the sets are few, or stand for classes, splits or batches."""
    stems = _stems(paths)
    who = _who(paths if in_folders else stems, pattern).dictionary_encode()
    codes, names = who.indices.fill_null(-1).to_numpy(), who.dictionary
    sizes = np.bincount(codes[codes >= 0])
    wrong = sizes > _LARGEST * len(codes)
    largest = np.argsort(-sizes)[:_SAMPLE]
    wrong[largest] |= [_is_a_kind(name, classes) for name in names.take(largest).to_pylist()]
    sets = as_sets(np.where(np.append(wrong, True)[codes], -1, codes))
    count, repeated = sets.max(initial=-1) + 1, sets >= 0
    if count < _FEWEST_SETS or repeated.sum() <= _SOME * len(sets):
        return NO_SETS
    again = stems.to_pandas().duplicated().to_numpy()
    if not in_folders:
        # Class folders that each count from 1 repeat whole names, and no person.
        if (as_sets(sets[~again]) >= 0).sum() <= _SOME * (~again).sum():
            return NO_SETS
    elif _share(names, _SHARD) > _MOST and (count < _MANY_SETS or again.mean() < _SOME):
        # A clip's frames count from the start, and those of a shard go on from the last one's.
        return NO_SETS
    if count <= 2 * len(labels.values):
        table = pd.crosstab(sets[repeated], labels.codes[repeated])
        if table.max(axis=1).sum() >= _MOST * repeated.sum():
            return NO_SETS
    return sets


def _is_a_kind(name: str, classes: set[str]) -> bool:
    """Whether nothing in the name could tell one person or clip from another.

    >>> [_is_a_kind(name, {"sad"}) for name in ("Batch_3", "dark_sad", "sad_3", "clip07", "07")]
    [True, True, False, False, False]
    """
    if class_name(name) in classes or split_name(name) in SPLITS:
        return True
    rest = re.sub(rf"(?<![a-z])({_BINS})[\W_]*(\d+|[ivx]+)?(?![a-z])", " ", name.lower())
    return all(
        re.fullmatch(_KINDS, word) or class_name(word) in classes or split_name(word) in SPLITS
        for word in re.findall(r"[^\W\d_]+|\d+", rest)
    )


def _stems(paths: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(paths, rf"^.*/|{_ENDING}", "")


def _who(names: pa.Array, pattern: str) -> pa.Array:
    """Arrow's matcher is several times quicker than the one in pandas."""
    return pc.struct_field(pc.extract_regex(names, pattern), "who")


def _share(names: pa.Array, pattern: str) -> float:
    return float(pc.mean(pc.match_substring_regex(names, pattern).fill_null(False)).as_py() or 0)
