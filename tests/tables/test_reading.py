"""A table gives the same cells however it was saved, or a message that names the trouble."""

import csv
import gzip
import io
import json
import zipfile
from contextlib import suppress
from unittest.mock import ANY

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustskin_core import InputError
from trustskin_core.tables.labels import LABEL_ROLES, read_labels
from trustskin_core.tables.table import TableFile, read_table
from trustskin_core.tables.write import to_csv

CLEAN = "image,label,subject,weight\ncafé 1.jpg,happy,007,0.5\nb.png,sad,008,12.25\n"
EXPECTED = {
    "image": ["café 1.jpg", "b.png"],
    "label": ["happy", "sad"],
    "subject": ["007", "008"],
    "weight": ["0.5", "12.25"],
}
FRAME = pd.DataFrame(EXPECTED).astype({"weight": float})


def read(content, **columns):
    content = content.encode() if isinstance(content, str) else content
    table = read_table(TableFile("t.csv", content), LABEL_ROLES, columns)
    return {"image": table.cells["image"].tolist()} | read_labels(table).to_dict("list")


def saved(method, **options):
    file = io.BytesIO()
    getattr(FRAME, method)(file, **options)
    return file.getvalue()


SAVED = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "decimal commas": saved("to_csv", sep=";", decimal=",", index=False),
    "quoted decimal commas": CLEAN.replace("0.5", '"0,5"').replace("12.25", '"12,25"'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.encode("windows-1252"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR LF": CLEAN.replace("\n", "\r\n"),
    "title": "Faces, second wave\nExported today\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "index": saved("to_csv"),
    "letter case": CLEAN.replace("image,label", "File Name,EMOTION").replace("happy", "Happiness"),
    "typed labels": CLEAN.replace("happy", "\uff48appy").replace("sad", "Sad."),
    "joined files": CLEAN.replace("b.png", "image,label,subject,weight\nb.png"),
    "totals": CLEAN + "Total,,,12.75\nMean,,,6.375\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "xlsx": saved("to_excel", index=False, startrow=2, startcol=1),
    "Parquet": saved("to_parquet"),
    "JSON Lines": saved("to_json", orient="records", lines=True),
    "JSON Lines with a comment": b"# wave 2\n" + saved("to_json", orient="records", lines=True),
    "JSON by column": saved("to_json"),
    "JSON by image": FRAME.set_index("image").to_json(orient="index"),
    "JSON by column and image": FRAME.set_index("image").to_json(),
    "JSON, split": saved("to_json", orient="split"),
    "JSON with a schema": saved("to_json", orient="table"),
    "JSON lists": json.dumps(EXPECTED),
    "JSON under a key": json.dumps({"wave": 2, "rows": FRAME.to_dict("records")}),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": saved("to_csv", compression="bz2"),
    "xz": saved("to_csv", compression="xz"),
    "images as the index": FRAME.set_index("image").rename_axis(None).to_csv(),
    "Parquet, images as the index": FRAME.set_index("image").rename_axis(None).to_parquet(),
    "NumPy": "# wave 2\n# " + FRAME.to_csv(sep=" ", index=False),
    "R": FRAME.set_axis([1, 2]).to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_ALL),
    "R, filtered": FRAME.set_axis([4, 9])[[*EXPECTED][::-1]].to_csv(sep="\t", index_label=False),
    "R, images as row names": FRAME.set_index("image").to_csv(sep=" ", index_label=False),
    "JSON": saved("to_json", orient="records", indent=2),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_clean_table(form):
    assert read(SAVED[form]) == EXPECTED


@pytest.mark.parametrize("text", ["a.jpg,Happy\nb.jpg,sad\n", "Happy a.jpg\nsad b.jpg"])
def test_two_columns_need_no_header_and_lose_no_row(text):
    assert read(text) == {"image": ["a.jpg", "b.jpg"], "label": ["happy", "sad"]}


def test_a_column_is_chosen_by_name_or_number():
    assert read("a.jpg,x,sad\n", label="3")["label"] == ["sad"]
    assert read("image,emotion,class\na.jpg,sad,B\n", LABEL="Emotion")["label"] == ["sad"]


def test_ids_with_no_header_lose_no_row():
    assert read("007,sad\n008,fear\n", image="1", label="2")["image"] == ["007", "008"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        ("image,label\n", "no rows"),
        ("a.jpg,sad,happy\n", "no header.*--column label=2"),
        ("image,emotion,class\na.jpg,sad,B\n", "'emotion', 'class' could each.*--column label="),
        ("image,label\na.jpg,sad\nb,c.jpg,sad\n", "row 3.*no column name"),
        ('image,label\na.jpg,"sad\nb.jpg,sad\n', "stray quote"),
        ("image,label\na.jpg,3\n", "codes '3'.*--classes"),
        ('{"image": "a.jpg"}\n{"image": \n', "line 3.*not valid JSON"),
        (b"\xd0\xcf\x11\xe0", "old or locked Excel"),
        ('image,label,note\na.jpg,sad,"dim\nb.jpg,sad,\nc.jpg,sad,5"\n', "line 2.*quote.*line 4"),
        ("image age label\na.jpg 30 sad\nb.jpg sad\n", "line 3.*fewer cells"),
        ("image,label\na.jpg,sad,0.9\nb.jpg,sad,0.8\n", "row 2.*no column name"),
        ('[[{"label": "sad", "score": 0.6}, {"label": "fear", "score": 0.4}]]', "no image names"),
        ('["sad", "fear"]', "no image names"),
        pytest.param(SAVED["gzip"][:-9], "compressed and damaged", id="gzip cut short"),
        (b"PAR1 cut short", "Parquet"),
        (b"PK\x03\x04 cut short", "xlsx"),
    ],
)
def test_what_cannot_be_inferred_is_named(text, words):
    with pytest.raises(InputError, match=words):
        read(text)


@pytest.mark.parametrize(
    ("part", "damaged"),
    [
        ("xl/worksheets/sheet1.xml", lambda xml: xml[:-40]),
        ("xl/styles.xml", lambda xml: xml.replace(b"</fills>", b"<fill/></fills>")),
    ],
)
def test_a_damaged_part_of_a_workbook_is_one_message(part, damaged):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(SAVED["xlsx"])) as whole, zipfile.ZipFile(file, "w") as copy:
        for name in whole.namelist():
            copy.writestr(name, damaged(whole.read(name)) if name == part else whole.read(name))
    with pytest.raises(InputError, match="not a readable"):
        read(file.getvalue())


def test_a_note_may_have_several_lines():
    table = read('image,label,note\na.jpg,sad,"dim, and\nblurred"\nb.jpg,sad,\n')
    assert table["note"][0] == "dim, and\nblurred"


def test_photos_and_lists_in_parquet_spoil_no_other_column():
    frame = FRAME.assign(photo=b"\xff\xd8\x00", scores=[[0.1, 0.9]] * 2)
    assert read(frame.to_parquet()) == EXPECTED | {"scores": ["[0.1, 0.9]"] * 2, "photo": ANY}


def test_a_stray_byte_in_a_name_is_spelt_as_a_folder_s_listing_spells_it():
    names = [b"caf\xe9.jpg".decode(errors="surrogateescape"), "😢.jpg", "a\\udce9.jpg"]
    table = read("\n".join(json.dumps({"image": name, "label": "sad"}) for name in names))
    assert table["image"] == ["caf%E9.jpg", *names[1:]]


def test_na_is_a_group_among_codes_and_otherwise_no_value(capsys):
    table = read("image,region,age,site,glasses\na.jpg,NA,NA,NA,NA\nb.jpg,EU,30,York,TRUE\n")
    assert table["region"] == ["NA", "EU"]
    assert pd.isna([table[name][0] for name in ("age", "site", "glasses")]).all()
    said = capsys.readouterr().err
    assert "'region' is read as a group" in said and "'site' is read as no value" in said


def test_one_group_or_person_is_not_split_by_its_spelling():
    rows = "a.jpg,7.0,Female,TRUE\nb.jpg,7,female,true\nc.jpg,8,Female,False\n"
    table = read("image,subject,sex,glasses\n" + rows)
    assert table["subject"] == ["7", "7", "8"]
    assert (table["sex"], table["glasses"]) == (["Female"] * 3, ["true", "true", "false"])


def test_a_missing_subject_is_not_one_person():
    assert pd.isna(read("image,subject\na.jpg,NA\nb.jpg,NA\nc.jpg,7\n")["subject"][:2]).all()


NAMES = st.text("abé 07,;'\"|=+-@#", min_size=1, max_size=8).map(lambda name: f"x{name}.jpg")
ROWS = st.lists(st.tuples(NAMES, st.sampled_from(["happy", "sad", "none"])), min_size=1, max_size=6)


@given(
    ROWS,
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "windows-1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_is_read_back(rows, separator, encoding, end, quoting):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting)
    writer.writerows([("image", "label"), *rows])
    table = read(text.getvalue().encode(encoding))
    assert list(zip(table["image"], table["label"], strict=True)) == rows


@given(ROWS)
def test_json_lines_are_read_back(rows):
    table = read("\n".join(json.dumps({"file": image, "label": label}) for image, label in rows))
    assert list(zip(table["image"], table["label"], strict=True)) == rows


@given(st.sampled_from(list(SAVED)), st.data())
def test_a_damaged_file_is_read_or_refused_and_never_crashes(form, data):
    content = SAVED[form].encode() if isinstance(SAVED[form], str) else SAVED[form]
    at = data.draw(st.integers(0, len(content)))
    content = content[:at] + data.draw(st.binary(max_size=4)) + content[at + 3 :]
    with suppress(InputError):
        read_labels(read_table(TableFile("t", content), LABEL_ROLES))


@given(st.sampled_from("=+-@"), st.text("A1(),\"'", min_size=1, max_size=6), st.floats(-99, 99))
def test_formulas_stay_text_and_numbers_stay_numbers(sign, rest, number):
    name = f"{sign}{rest}.jpg"
    text = to_csv(pd.DataFrame({"image": [name], f"{sign}n": [number]}))
    header, row = csv.reader(io.StringIO(text))
    assert (header[1], row[0], float(row[1])) == (f"'{sign}n", f"'{name}", number)
    assert read(text)["image"] == [name]
