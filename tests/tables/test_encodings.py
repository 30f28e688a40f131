"""Text comes out as it was written."""

import pytest

from trustskin_core import InputError
from trustskin_core.runtime.files import decode_text

WORDS = {
    "cp1252": ["colère", "dégoût", "Überraschung", "alegría"],
    "cp1251": ["радость", "грусть", "удивление", "страх"],
    "cp932": ["悲しみ", "無表情", "驚き", "怒り", "嫌悪", "恐れ"],
    "gb18030": ["高兴", "悲伤", "惊讶", "中性", "生气", "害怕"],
}


def table(words, rows=24):
    named = (words[row % len(words)] for row in range(rows))
    lines = [f"img/{row:03}.jpg,181.5,{word},{word}\n" for row, word in enumerate(named)]
    return "image,r,label,prediction\n" + "".join(lines)


@pytest.mark.parametrize("encoding", WORDS)
def test_a_code_page_is_read_and_named(encoding, capsys):
    text = table(WORDS[encoding])
    assert decode_text("t.csv", text.encode(encoding)) == text
    assert f"read as {encoding}" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_unicode_is_never_taken_for_a_code_page(encoding, capsys):
    for word in ["sad", "é", "😢", *(word for words in WORDS.values() for word in words)]:
        for text in (table([word], 1), table([word]), table([word, "sad", "sad"], 200)):
            assert decode_text("t.csv", text.encode(encoding)) == text
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("word", ["café", "España", "Müller", "Zoë", "Søren", "5°"])
def test_one_western_word_is_enough(word):
    for rows in (1, 5, 50):
        text = table([word, "sad"], rows)
        assert decode_text("t.csv", text.encode("cp1252")) == text


def test_a_photo_is_not_text():
    with pytest.raises(InputError, match="not readable text"):
        decode_text("a.jpg", b"\xff\xd8\xff\xe0\x00\x10JFIF\x00" + bytes(range(256)))
