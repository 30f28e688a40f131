"""Rules files as people save them."""

import pytest

from trustskin_core import InputError, Rules

CLEAN = 'format = 1\n[hl]\ndark = 40.5\n[override.brown]\ngroup = "Medium"\nenabled = false\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace('"Medium"', "“medium”").encode("windows-1252"),
        CLEAN.replace("1", '"1"').replace("40.5", '"40.5"').replace("false", '"False"').encode(),
        f"```toml\n{CLEAN}```".encode(),
    ],
)
def test_every_form_gives_the_same_rules(tmp_path, content):
    (tmp_path / "rules.toml").write_bytes(content)
    rules = Rules.load(tmp_path / "rules.toml")
    brown = rules.overrides[0]
    assert (rules.hl.dark, brown.group, brown.enabled) == (40.5, "Medium", False)


@pytest.mark.parametrize(
    ("text", "words"),
    [("hl.dark = 40,5", "line 1"), ("hl.drak = 40", "'hl.dark'"), ('hl.dark = "40,5"', "number")],
)
def test_a_slip_is_named(tmp_path, text, words):
    (tmp_path / "rules.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        Rules.load(tmp_path / "rules.toml")


def test_an_empty_file_is_said_to_change_nothing(tmp_path, capsys):
    (tmp_path / "rules.toml").touch()
    assert Rules.load(tmp_path / "rules.toml") == Rules.paper()
    assert "is empty" in capsys.readouterr().err
