"""RAF-DB's basic emotions: list_patition_label.txt (sic), and each photo whole and aligned."""

import pandas as pd

from trustskin_core.datasets.layouts.layout import SET_ASIDE, Contents, Layout, decoded
from trustskin_core.errors import InputError, Remedy, counted, examples
from trustskin_core.runtime.progress import notice
from trustskin_core.tables.boxes import box_text
from trustskin_core.tables.names import SPLITS
from trustskin_core.tables.table import parse_numbers

_CLASSES = ("surprise", "fear", "disgust", "happy", "sad", "anger", "neutral")
_LISTS = ("list_patition_label.txt", "list_partition_label.txt")
# The lines that follow a face's five landmarks, and what their codes stand for.
_ATTRIBUTES = {
    "gender": ("male", "female", "unsure"),
    "race": ("Caucasian", "African-American", "Asian"),
    "age": ("0-3", "4-19", "20-39", "40-69", "70+"),
}


def read(contents: Contents) -> Layout | None:
    files = contents.named(*_LISTS)
    if not files:
        return None
    # The compound set has a list of the same name, whose codes 1 to 7 mean other things.
    basic = [file for file in files if "compound" not in file.lower()]
    lines = contents.lines((basic or files)[0])
    if not lines:
        raise InputError(
            f"{files[0]} is empty. Copy it again.",
            Remedy("ignore it", option="layout", value="flat"),
        )
    for number, words in lines:
        if len(words) != 2:
            raise InputError(f"{files[0]}, line {number}, is not a file name and a code.")
    listed = pd.DataFrame([words for _, words in lines], columns=["name", "code"], dtype=str)
    if not basic or listed["code"].isin(["8", "9", "10", "11"]).any():
        raise InputError(
            f"{files[0]} is of RAF-DB's compound emotions, whose codes TrustSkin does not know. "
            "It can be read as an ordinary table instead.",
            Remedy("stop reading it as RAF-DB's", option="layout", value="flat"),
            Remedy("give the list as a table", option="labels", value="TABLE"),
            Remedy("name its codes", option="classes", value="1=A,2=B,…"),
        )
    stems = listed["name"].str.replace(r"(_aligned)?\.\w+$", "", regex=True)
    aligned = [_photo(contents, f"{stem}_aligned.jpg") for stem in stems]
    whole = [_photo(contents, f"{stem}.jpg") for stem in stems]
    # Labelling both would count every face twice. The crop leaves no doubt which face is meant.
    used, copies, usual = (aligned, whole, "Image/aligned/{}_aligned.jpg")
    if not any(aligned):
        used, copies, usual = whole, aligned, "Image/original/{}.jpg"
    prefixes = stems.str.partition("_")[0].str.lower()
    rows = decoded(listed["code"], _CLASSES, first=1).assign(
        image=[photo or usual.format(stem) for photo, stem in zip(used, stems, strict=True)],
        split=prefixes.where(prefixes.isin(SPLITS)),
    )
    rows = rows.join(_attributes(contents, stems))
    # The boxes are places in the original photos.
    if used is whole:
        rows["box"] = _boxes(contents, stems)
    spare = pd.DataFrame({"image": list(filter(None, copies))})
    spare[SET_ASIDE] = "the original of an aligned crop"
    return Layout.listed("RAF-DB", pd.concat([rows, spare]))


def _attributes(contents: Contents, stems: pd.Series) -> pd.DataFrame:
    codes = _annotations(contents, stems, "_manu_attri.txt", 13).iloc[:, 10:]
    named = zip(_ATTRIBUTES.items(), codes, strict=True)
    return pd.DataFrame({name: decoded(codes[at], values)["label"] for (name, values), at in named})


def _boxes(contents: Contents, stems: pd.Series) -> pd.Series:
    corners = _annotations(contents, stems, "_boundingbox.txt", 4)
    left, top, right, bottom = (parse_numbers(corners[at]) for at in corners)
    return box_text(pd.concat([left, top, right - left, bottom - top], axis=1))


def _annotations(contents: Contents, stems: pd.Series, ending: str, count: int) -> pd.DataFrame:
    """The `count` numbers in each photo's own file, as text."""
    files = {
        file.rpartition("/")[2].removesuffix(ending): file
        for file in contents.other_files
        if file.endswith(ending) and "compound" not in file.lower()
    }
    rows, odd = {}, []
    for at, stem in stems[stems.isin(list(files))].items():
        words = contents.read(files[stem]).decode(errors="replace").split()
        if len(words) == count:
            rows[at] = words
        else:
            odd.append(files[stem])
    if odd:
        notice(f"Passed over {counted(len(odd), 'file')} not in RAF-DB's form: {examples(odd, 2)}.")
    found = pd.DataFrame.from_dict(rows, orient="index")
    return found.reindex(index=stems.index, columns=range(count)).astype(str)


def _photo(contents: Contents, name: str) -> str | None:
    basic = [photo for photo in contents.ending_with(name) if "compound" not in photo]
    return basic[0] if len(basic) == 1 else contents.photo(name, "basic") if basic else None
