"""`trustskin download`, against a server on this machine."""

import pytest


@pytest.fixture
def repository(shared, tmp_path):
    """The authors' layout, made of links to the shared copy."""
    root = tmp_path / "repository"
    for file in (shared / "london").rglob("[!.]*.*"):
        name = file.relative_to(shared / "london")
        link = root / ("inst" if file.suffix == ".jpg" else "data-raw") / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(file)
    return root


def test_it_stops_at_a_wrong_file_resumes_and_ends_with_the_published_set(
    shared, repository, mirror, tmp_path, trustskin
):
    url, asked = mirror(repository)
    command = ("download", "london", "-o", tmp_path / "photos", "--mirror", url)
    wrong = repository / "inst" / "smiling_front" / "001_08.jpg"
    right = wrong.rename(tmp_path / "right.jpg")
    wrong.write_bytes(b"another photo")
    assert trustskin(*command).refused("001_08.jpg", "checksum", "again")
    assert not (tmp_path / "photos" / "smiling_front" / "001_08.jpg").exists()

    right.replace(wrong)
    asked.clear()
    outcome = trustskin(*command)
    assert "DeBruine" in outcome.out and "CC BY 4.0" in outcome.out
    assert len(asked) == 102
    for file in (shared / "london").rglob("[!.]*.*"):
        copy = tmp_path / "photos" / file.relative_to(shared / "london")
        assert copy.read_bytes() == file.read_bytes()

    edited = tmp_path / "photos" / "neutral_front" / "001_03.jpg"
    edited.write_bytes(b"retouched")
    assert trustskin(*command).refused("001_03.jpg", "--overwrite")
    colleague, _ = mirror(shared / "london")
    assert trustskin(*command[:-1], colleague, "--overwrite").code == 0
    assert edited.read_bytes() != b"retouched"


def test_a_folder_of_other_things_is_not_written_into(tmp_path, trustskin):
    (tmp_path / "thesis.tex").write_text("mine")
    assert trustskin("download", "london", "-o", tmp_path).refused("something else")


def test_an_unreachable_source_suggests_a_mirror(tmp_path, trustskin):
    assert trustskin("download", "london", "-o", tmp_path).refused(
        "could not be reached", "--mirror"
    )


def test_models_that_can_be_had_are_saved_and_the_rest_are_named(
    shared, mirror, tmp_path, trustskin
):
    outcome = trustskin(
        "download", "models", "-o", tmp_path, "--mirror", mirror(shared / "models")[0]
    )
    assert {file.name for file in tmp_path.iterdir()} == {
        "face_landmarker.task",
        "mobilenet_2_5_224_tf_no_top.h5",
    }
    assert outcome.code == 2 and "mobilenet_1_0" in outcome.err
