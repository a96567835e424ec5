"""A table reads the same however a spreadsheet saved it, or says what is in doubt."""

import csv
import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scene_files.samples import refusal

from trompe.app.scene_files.tables import body
from trompe.app.scene_files.tables import rows as row_sources
from trompe.app.scene_files.tables.table import read_table

HEADER = ["x", "y", "height", "species"]
ROWS = [
    [500010.25, 4100020.5, 18.5, "Épicéa"],
    [-1250, 4100001.125, 7, "oak"],
    [0.125, 12.345, 22.25, "Chêne"],
]


def read(content, **options):
    Path("t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(Path("t.csv"), ("z", "height", "yaw", "species"), **options)


def saved(header=HEADER, marks=("", "."), **dialect):
    """`marks` group digits and start decimals."""
    spelling = str.maketrans({",": marks[0], ".": marks[1]})
    file = io.StringIO()
    rows = [
        [cell if isinstance(cell, str) else f"{cell:,}".translate(spelling) for cell in row] for row in ROWS
    ]
    csv.writer(file, **dialect).writerows([header, *rows])
    return file.getvalue()


def workbook(**rows_of_sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in rows_of_sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


SAVED = {
    "plain": saved(),
    "semicolons and decimal commas": saved(marks=("", ","), delimiter=";"),
    "semicolons and points": saved(delimiter=";"),
    "quoted decimal commas": saved(marks=("", ",")),
    "grouped by commas": saved(marks=(",", ".")),
    "grouped by points": saved(marks=(".", ","), delimiter=";"),
    "grouped by narrow spaces": saved(marks=("\u202f", ","), delimiter=";"),
    "grouped by apostrophes": saved(marks=("\u2019", "."), delimiter=";"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "bars": saved(delimiter="|"),
    "aligned with spaces": saved(delimiter=" ").replace(" ", "    "),
    "padded": saved().replace(",", " , "),
    "old Mac line ends": saved(lineterminator="\r"),
    "BOM": saved().encode("utf-8-sig"),
    "UTF-16 with tabs": saved(delimiter="\t").encode("utf-16"),
    "Windows-1252": saved().encode("cp1252"),
    "sep line": "sep=~\n" + saved(delimiter="~"),
    "title": 'Plot 7; "north", 2026\n\n,,,\n' + saved(),
    "empty rows": saved(lineterminator="\n,,,\n\n"),
    "notes and totals": saved()
    + "# checked, twice\nx,y,height,species\nTotal,8200033,47.75,\nSource: survey\n",
    "a total in Korean": saved() + "합계,,47.75,\n",
    "a total with more words": saved() + ",,47.75,Total (3 trees)\n",
    "a mean in German": "".join(f",{line}\n" for line in saved().splitlines()).replace(",", ";")
    + ";Mittelwert;2733344;15.9;\n",
    "capitals": saved([" X", "Y ", "HEIGHT", "Species"]),
    "units": saved(["x (m)", "y [m]", "Height_m", "species"]),
    "other words": saved(["Easting (UTM 33N)", "Northing", "Tree height in m", "Species (Latin)"]),
    "units in cells": saved().replace("18.5", "18.5 m"),
    "true minus": saved().replace("-", "\u2212"),
    "other columns": "".join(f'7,"a, b\nc",{line},\n' for line in saved().splitlines()),
    "workbook": workbook(Notes=[["see Trees"]], Trees=[["Plot 7"], [], HEADER, *ROWS]),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_to_save_it_reads_the_same(form):
    table = read(SAVED[form])
    *numbers, species = zip(*ROWS, strict=True)
    assert_array_equal([table.numbers[name] for name in HEADER[:3]], numbers)
    assert [name.strip() for name in table.texts["species"]] == list(species)


@pytest.mark.parametrize("form", SAVED)
def test_blocks_of_plain_lines_read_as_single_rows_do(form, monkeypatch):
    expected = read(SAVED[form])
    monkeypatch.setattr(body, "_BATCH", 1)
    for size in (2, 40, 70):
        monkeypatch.setattr(body, "_BLOCK", size)
        table = read(SAVED[form])
        assert (table.rows.tolist(), table.skipped) == (expected.rows.tolist(), expected.skipped)
        assert_array_equal(list(table.numbers.values()), list(expected.numbers.values()))
        assert [*map(str.strip, table.texts["species"])] == [*map(str.strip, expected.texts["species"])]


def test_a_long_table_keeps_its_odd_rows_in_place():
    lines = [f'"T{row}","Oak, red",{row}.5,{row},{row % 9 or ""}' for row in range(2, 20_000)]
    lines[9000], lines[15_000] = '"T","two\nlines",9002.5,9002,1', "# a note"
    table = read("\r\n".join(["id,species,x,y,height", *lines]))
    assert table.skipped == [15_002]
    assert_array_equal([table.numbers["x"] - 0.5, table.numbers["y"]], [table.rows] * 2)
    assert_array_equal(np.isnan(table.numbers["height"]), table.rows % 9 == 0)
    assert set(table.texts["species"]) == {"Oak, red", "two lines"}


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    assert read('Plot 7\nx,y,note\n1,2,"two\nlines"\n\n3,4,\n').rows.tolist() == [3, 5]
    assert read(workbook(Trees=[[], [None, "x", "y"], [None, 1, 2], [], [None, 3, 4]])).rows.tolist() == [
        3,
        5,
    ]


def test_a_table_of_many_batches_keeps_every_row_in_order():
    values = np.random.default_rng(0).uniform(-1e6, 1e6, (3000, 2)).round(3)
    table = read("y;x\n" + "".join(f"{y};{x}\n\n".replace(".", ",") for x, y in values))
    assert_array_equal(np.column_stack([table.numbers["x"], table.numbers["y"]]), values)
    assert_array_equal(table.rows, 2 + 2 * np.arange(3000))


def test_units_in_headings_are_converted():
    numbers = read("x (km),y_ft,Height in cm,yaw [rad]\n1.5,10,1850,3.141592653589793\n").numbers
    assert_allclose([numbers[name][0] for name in ("x", "y", "height", "yaw")], [1500, 3.048, 18.5, 180])


def test_an_optional_cell_may_be_empty_in_any_usual_way():
    heights = read("x,y,height\n0,0,\n0,0,NA\n0,0,#N/A\n0,0\n0,0, - \n0,0,5\n").numbers["height"]
    assert_array_equal(heights, [np.nan] * 5 + [5])


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("x,y\n1.250,2\n", 1.25),
        ("x;y\n1,250;2\n", 1.25),
        ("x;y\n1.250;2,5\n", 1250),
        ("x;y\n1.250;2.5\n", 1.25),
        ("x;y\n1.250;4.100.000\n", 1250),
        ("x;y;height\n1.250;2;18.125\n", 1.25),
        ('x,y\n"1,250",2.5\n', 1250),
        ('x,y\n"41,00,250",2\n', 4100250),
        ("x;y\n1,5;2\n2.5;2\n", 1.5),
        ("x;y\n1,25E+3;2\n", 1250),
        ("x\ty\theight\n1.250\t2\t18,5\n", 1250),
        ("x\ty\n1.250\t0.125\n", 1.25),
    ],
)
def test_the_rest_of_the_table_settles_a_mark(text, x):
    assert read(text).numbers["x"][0] == x


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("x;y\n1.250;2\n", "."),
        ('x,y\n"1,250",2\n', ","),
        ("x\ty\n1,250\t2\n", ","),
        ("x\ty\n1.250\t2\n", "."),
        (workbook(Trees=[["x", "y"], ["1.250", 2]]), "."),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_mark_that_nothing_settles_is_asked_about(text, mark):
    assert f"row 2: x is 1{mark}250, which may be 1.250 or 1250" in refusal(read, text)
    assert read(text, decimal=mark).numbers["x"][0] == 1.25
    assert read(text, decimal=".,".replace(mark, "")).numbers["x"][0] == 1250


def test_a_workbook_s_true_number_is_never_in_doubt():
    assert read(workbook(Trees=[["x", "y"], [1.125, "2,5"]])).numbers["x"][0] == 1.125


@pytest.mark.parametrize(
    "last", [",,1500060,12300060,400", "Σ,,1500060,12300060,", ",Mean,500020,4100020,133"]
)
def test_a_last_row_that_sums_up_is_no_tree(last):
    rows = [
        f"{n},oak,{500000 + 10 * n},{4100000 + 10 * n},{height}"
        for n, height in ((1, 90), (2, 110), (3, 200))
    ]
    table = read("\n".join(["id,species,x,y,height", *rows, last]))
    assert (table.rows.tolist(), table.skipped, table.texts["species"]) == ([2, 3, 4], [5], ["oak"] * 3)


@pytest.mark.parametrize("rows", ["0,0", "5,5", "0,0 10,0 0,10 10,10", "1,1 2,2 3,3", "1,0 1,1 1,2 3,4"])
def test_a_tree_that_looks_like_a_sum_is_kept(rows):
    assert len(read("x,y\n" + rows.replace(" ", "\n")).rows) == len(rows.split())


def trees(firsts, *ends):
    """A tree for each word, which starts its row, and then any other rows."""
    rows = [f"{word},{500010 + 7 * n},{4100020 - 3 * n},{18 + n}" for n, word in enumerate(firsts.split())]
    return "\n".join(["first,x,y,height", *rows, *ends])


@pytest.mark.parametrize(
    "firsts", ["Anna Max Min Max", "good average poor", "media media media", "none total partial total"]
)
def test_a_tree_whose_first_word_could_head_a_summary_is_kept(firsts):
    assert len(read(trees(firsts)).rows) == len(firsts.split())


def test_summaries_are_told_from_such_trees_by_their_numbers():
    ends = "Average,500017,4100017,19", "Min,500010,4100014,18", "Max,500024,4100020,20", "Count,3,3,3"
    assert read(trees("Max good average", *ends)).rows.tolist() == [2, 3, 4]
    plots = "Median,500013.5,4100018.5,", "a,500001,4100001,5", "b,500002,4100003,7", "Sum,1000003,8200004,12"
    assert read(trees("a b", *plots, "Total,2000030,16400041,49")).rows.tolist() == [2, 3, 5, 6]
    assert read("id,x,y\nMean,4,3\n1,2,1\n2,6,5\n").rows.tolist() == [3, 4]


@pytest.mark.parametrize(
    "rows",
    [
        'oak,1,5,dead|",2,5,|",3,5,|ash,4,5,',
        'oak,1,5,dead|oak,2,5,"|oak,3,5,"|ash,4,5,"',
        'oak,1,5,dead|",2,5,"|",3,",|ash,4,5,',
        'oak,1,5,dead|",2,5,"dead, hollow"|\u3003,3,5,|ash,4,5,',
        'oak,1,5|oak,2,5,"|oak,3,5,"|ash,4,5,',
        'oak,1,5,"big one|oak,2,5,|oak,3,5,stem of 12"|ash,4,5,',
        'oak,1,5,"Old Tom" fell|oak,2,5,|oak,3,5,"never closed|ash,4,5,',
        'oak,1,5,"stems:|12, 14"|oak,2,5,","|oak,3,5,"|"|ash,4,5,',
    ],
)
def test_a_stray_quote_swallows_no_row_and_a_ditto_mark_repeats_the_cell_above(rows):
    table = read("species,x,y,note\n" + rows.replace("|", "\n"))
    assert_array_equal([table.numbers["x"], table.numbers["y"]], [[1, 2, 3, 4], [5] * 4])
    assert table.texts["species"] == ["oak", "oak", "oak", "ash"]


@pytest.mark.parametrize("place", [",", "NA,4100000", "#DIV/0!,#REF!", "0,0", "-9999,-9999", "50001,4100020"])
def test_a_row_with_no_likely_place_is_left_out_and_named(place):
    with pytest.warns(UserWarning, match="row 5: left out"):
        table = read(trees("a b c", f"d,{place},20", "e,500100,4100100,30"))
    assert (table.rows.tolist(), table.numbers["height"].tolist()) == ([2, 3, 4, 6], [18, 19, 20, 30])
    assert "row 5: left out" in table.notes()[-1]


def test_a_second_site_far_away_is_kept():
    assert len(read(trees("a b c d e", *(f"f,{900000 + n},4100000,9" for n in range(3)))).rows) == 8


@pytest.mark.parametrize("cell", ["0", "-1", "9999", "dead", "#DIV/0!", "n.d."])
def test_a_height_that_was_not_measured_is_empty_and_named(cell):
    table = read(trees("a", f"b,500000,4100000,{cell}"))
    assert_array_equal(table.numbers["height"], [18, np.nan])
    assert table.notes()[-1] == f"t.csv: row 3: height is taken as empty: {cell!r}"


def test_one_cell_with_the_other_mark_changes_no_other():
    assert read('x,y\n1.125,1\n2.125,2\n3.125,3\n"4,5",4\n').numbers["x"].tolist() == [
        1.125,
        2.125,
        3.125,
        4.5,
    ]
    assert read("x;y\n1,5;1\n2.5;2\n3.125;3\n", decimal=".").numbers["x"].tolist() == [1.5, 2.5, 3.125]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp949", ["소나무", "신갈나무", "낙엽송"]),
        ("cp1250", ["smrk", "bříza", "modřín"]),
        ("cp1251", ["сосна", "ель", "берёза"]),
        ("cp932", ["スギ", "ヒノキ", "アカマツ"]),
        ("gbk", ["马尾松", "杉木", "毛竹"]),
    ],
)
def test_excel_s_code_page_is_recognised(encoding, names):
    table = read("".join(["x,y,species\r\n", *(f"1,2,{name}\r\n" for name in names)]).encode(encoding))
    assert table.texts["species"] == names
    assert "read as " in table.notes()[1]


def test_columns_sheets_and_code_pages_can_be_named():
    korean = "동,북,x,수종,height\n1,2,9,참나무,0\n".encode("cp949")
    table = read(korean, encoding="cp949", columns={"x": "동", "y": "북", "species": "수종", "height": ""})
    assert ({name: values[0] for name, values in table.numbers.items()}, table.texts["species"]) == (
        {"x": 1, "y": 2},
        ["참나무"],
    )
    book = workbook(Old=[["x", "y"], [1, 2]], New=[["x", "y"], [3, 4]])
    assert "Old, New all have x and y" in refusal(read, book)
    assert "did you mean 'New'" in refusal(read, book, sheet="Neww")
    assert read(book, sheet="new").numbers["x"][0] == 3


def test_its_notes_tell_what_was_not_read_and_what_looks_wrong():
    assert read("x,y,heigth\n1,2,3\n").notes() == ["t.csv: 1 row of x, y; not read: heigth"]
    assert read("id,x,y\n1,2,3\n\n2,,\nTotal,2,3\n").notes()[1].endswith("notes or totals: row 4, 5")
    assert "taken for longitude and latitude" in read("x,y\n127.0012,37.5003\n127.0019,37.5011\n").notes()[1]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a,lat\n1,2\n", "no row has the headings 'x' and 'y' (found: a, lat)"),
        ("a," * 20_000, "limit of 16,384 columns"),
        ("x,y\n", "nothing under the header"),
        ("x,y,X (m)\n1,2,3\n", "'x', 'X (m)' could each be"),
        ("x (deg),y\n1,2\n", "x cannot be in deg"),
        ("id,x,y\n1,,3\n2,,4\n", "row 2: x is empty"),
        ("id,x,y\n1,,3\n2,4,\n", "any other row has both x and y"),
        ("x,y\n1,2\nabout 5,3\n", "row 3: x is 'about 5', which is no number"),
        ("x,y\n1,2\ny,x\n3,4\n", "row 3 starts a table with other columns"),
        ("x,y,height\n1,2,12. Mai\n", "row 2: height is '12. Mai', which is no number"),
        ("x,y,height\n1,2,inf\n", "row 2: height is 'inf'"),
        ("x,y,height\n1,2,60 ft\n", "put any unit in the heading"),
        ("x,y,height\nm,m,ft\n1,2,3\n", "row 2 holds units"),
        ("x,y,height\n1,2,1850\n", "height (cm)"),
        ("x,y\n1e300,2\n", "past the limit"),
        ("x,y\n1,5,2,5\n", "row 2 has 4 cells, but the header has 2"),
        (b"\xd0\xcf\x11\xe0 and so on", "old or a locked Excel workbook"),
        (workbook(Trees=[HEADER])[:900], "not a whole .xlsx"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not text"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_fault_is_named_with_its_row(content, words):
    message = refusal(read, content)
    assert message.startswith("t.csv: ")
    assert words in message


def test_limits_hold(monkeypatch):
    monkeypatch.setattr(body, "MAX_ROWS", 2)
    assert len(read("x,y\n1,2\n3,4\n").rows) == 2
    assert "limit of 2 rows" in refusal(read, "x,y\n1,2\n3,4\n5,6\n")

    monkeypatch.setattr(row_sources, "MAX_TABLE_BYTES", 10_000)
    assert "past the limit" in refusal(read, "x,y\n" + "1,2\n" * 3000)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(100_000))
    assert "unpacks to more" in refusal(read, packed.getvalue())


def test_ditto_marks_in_any_columns_keep_every_row_and_so_does_any_quoted_note():
    random = np.random.default_rng(0)
    pieces = ["a", "b c", ", ", ",", '"', "\n", "12", "3.5", "\r\n"]
    for _ in range(200):
        header = random.permutation(["x", "y", "id", "plot", "note"]).tolist()
        typed, file = [header], io.StringIO()
        writer = csv.DictWriter(file, header, restval="7")
        writer.writeheader()
        for row in range(4):
            typed.append([str(row) if name in "xy" else random.choice(['"', "oak"]) for name in header])
            writer.writerow({"x": row, "y": row, "note": "".join(random.choice(pieces, 4))})
        for text in ("\n".join(map(",".join, typed)), file.getvalue()):
            assert read(text).numbers["y"].tolist() == [0, 1, 2, 3], text
