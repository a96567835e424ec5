"""Text comes out as it was typed, however it was saved."""

import pytest

from trompe.errors import TrompeError
from trompe.text import decode_text

NAMES = [
    ("cp1250", "smrk bříza modřín"),
    ("cp1250", "Świerk Dąb Jodła"),
    ("cp1251", "сосна ель берёза"),
    ("cp1252", "Fichte Lärche Föhre"),
    ("cp1252", "chêne hêtre épicéa"),
    ("cp1253", "πεύκο δρυς έλατο"),
    ("cp1254", "Kızılçam Meşe Kayın"),  # noqa: RUF001
    ("cp932", "スギ ヒノキ アカマツ"),
    ("cp932", "杉 檜 松"),
    ("gbk", "马尾松 杉木 毛竹"),
    ("big5", "紅檜 柳杉 樟樹"),
    ("cp949", "소나무"),
    ("cp949", "소나무 잣나무 신갈나무"),
    *((encoding, "bříza 소나무") for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
    ("utf-16-le", "oak ash"),
]


@pytest.mark.parametrize(("encoding", "names"), NAMES)
@pytest.mark.parametrize(("rows_of_digits", "repeats"), [(0, 1), (0, 500), (20_000, 1)])
def test_a_table_that_is_mostly_digits_keeps_its_names(encoding, names, rows_of_digits, repeats):
    species = [""] * rows_of_digits + names.split() * repeats
    text = "x;y;species\r\n" + "".join(f"{row * 7.25};{row};{name}\r\n" for row, name in enumerate(species))
    assert decode_text(text.encode(encoding)) == text


def test_names_that_the_encoding_cannot_spell_stay_different():
    first, second = decode_text(b"leaf\xe4 leaf\xf6", "utf-8").split()
    assert first != second


def test_a_byte_order_mark_outweighs_a_damaged_letter():
    assert decode_text("bříza ".encode("utf-8-sig") + b"\xc5 " + "olše".encode()) == "bříza \\xc5 olše"


def test_what_is_no_text_or_no_encoding_is_refused():
    with pytest.raises(TrompeError, match="not text"):
        decode_text(bytes(range(256)) * 4)
    with pytest.raises(TrompeError, match="'klingon' is no encoding"):
        decode_text(b"oak", "klingon")
