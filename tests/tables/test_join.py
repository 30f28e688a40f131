"""Matching rows to images."""

import unicodedata

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustskin_core import InputError
from trustskin_core.tables.join import join
from trustskin_core.tables.labels import LABEL_ROLES, read_labels
from trustskin_core.tables.table import read_table

IMAGES = ["set/test/sad/007.jpg", "set/test/sad/café.png", "set/test/1.jpg", "set/train/1.jpg"]


def joined(paths, labels="sad", split=None, **columns):
    table = read_table(pd.DataFrame({"image": paths, "label": labels, **columns}), LABEL_ROLES)
    return join(table, read_labels(table), IMAGES, [None] * len(IMAGES), split)


SPELLINGS = [
    lambda path: path,
    str.upper,
    lambda path: f"./{path}",
    lambda path: unicodedata.normalize("NFD", path),
    lambda path: "C:\\Users\\me\\" + path.replace("/", "\\"),
    lambda path: path.replace("set/", "/mnt/other name/"),
    lambda path: path.removeprefix("set/"),
    lambda path: path.rpartition(".")[0],
]


@given(st.permutations(range(4)), st.lists(st.sampled_from(SPELLINGS), min_size=4, max_size=4))
def test_rows_find_their_images_in_any_order_and_spelling(order, spellings):
    paths = [spell(IMAGES[at]) for at, spell in zip(order, spellings, strict=True)]
    assert joined(paths).images.tolist() == order


def test_an_id_keeps_its_zeros():
    result = joined(["7", "007"])
    assert (result.images.tolist(), result.unmatched.tolist()) == ([0], ["7"])


@pytest.mark.parametrize(
    "path", ["/data/train/sad/007.jpg", "/data/happy/007.jpg", "train/007.jpg"]
)
def test_the_same_name_in_another_folder_is_another_photo(path):
    assert joined([path, "café.png"]).unmatched.tolist() == [path]


def test_the_report_counts_every_kind_of_row_with_examples():
    assert joined(["007.jpg", "sad/007.jpg", "gone.jpg", "café.png"]).report() == (
        "The table: 2 rows matched, 1 unmatched ('gone.jpg'), 1 duplicate ('sad/007.jpg'), "
        "no row for 2 images ('set/test/1.jpg', 'set/train/1.jpg')."
    )


def test_duplicates_may_differ_in_spelling_and_not_in_meaning():
    assert len(joined(["007.jpg", "007"], ["Sadness", "sad"]).rows) == 1
    with pytest.raises(InputError, match=r"rows 2, 3.*disagree"):
        joined(["007.jpg", "007"], ["happy", "sad"])


def test_a_bare_name_in_two_splits_needs_a_split():
    with pytest.raises(InputError, match=r"'1\.jpg' could be.*--split"):
        joined(["1.jpg"])
    assert joined(["1.jpg"], split="train").images.tolist() == [3]
    assert joined(["1.jpg", "1.jpg"], set=["Training", "test"]).images.tolist() == [3, 2]


def test_a_table_that_matches_nothing_shows_both_sides():
    with pytest.raises(InputError, match=r"table has 'x\.jpg'; the study has 'set/test"):
        joined(["x.jpg"])
