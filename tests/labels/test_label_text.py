"""From strings and fonts to the right glyphs in the right places."""

import unicodedata
import warnings

import bidi
import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables.TupleVariation import TupleVariation
from lettering import BLOCKS, SQUARE, cjk, dejavu, drawn, freetype, likeness, save_font

import trompe as tp
from trompe.labels.text import fonts
from trompe.labels.text.runs import left_to_right

pytestmark = pytest.mark.filterwarnings("error")

ORIGIN = (0, 0, 0)


@pytest.fixture
def system(tmp_path, monkeypatch):
    """The only folder of fonts on the machine."""
    monkeypatch.setenv("TROMPE_FONTS", str(tmp_path))
    return tmp_path


def layout(text, **options):
    return tp.Labels(text, ORIGIN, **options).items["layout"][0]


def typefaces(text, **options):
    return [glyph.typeface.name for glyph in layout(text, **options).glyphs]


def arabic(*forms):
    """Unicode's ready-joined letters, as "SEEN INITIAL"."""
    return "".join(unicodedata.lookup(f"ARABIC LETTER {form} FORM") for form in forms)


# From left to right.
SAMAK = arabic("KAF FINAL", "MEEM MEDIAL", "SEEN INITIAL")
BAB = arabic("BEH ISOLATED", "ALEF FINAL", "BEH INITIAL")


@pytest.mark.parametrize(
    ("typed", "seen"),
    [
        ("سمك", SAMAK),
        ("سمك باب", f"{BAB} {SAMAK}"),
        ("ab سمك 12 باب cd", f"ab {BAB} 12 {SAMAK} cd"),
        ("سمك ab cd باب!", f"!{BAB} ab cd {SAMAK}"),
        ("سمك (ab) [باب]", f"[{BAB}] (ab) {SAMAK}"),
        ("باب ١٢٣", f"١٢٣ {BAB}"),
        ("ب\u200cب", arabic("BEH ISOLATED", "BEH ISOLATED")),
        ("\u200fab باب", f"{BAB} ab"),
        ("אבג 12", "12 גבא"),
    ],
)
def test_right_to_left_text_is_joined_and_ordered(typed, seen):
    size = (256, 32)
    assert likeness(drawn(typed, 20, size, font=dejavu()), freetype(seen, dejavu(), 20, size)) > 0.85


def test_characters_are_ordered_as_the_library_displays_them():
    random = np.random.default_rng(0)
    for _ in range(300):
        line = "".join(random.choice([*"abאבبس12٣ ,.:+-%$!"], random.integers(1, 30)))
        assert "".join(line[index] for index, _ in left_to_right(line)) == bidi.get_display(line)


def test_brackets_take_the_direction_round_them_and_tags_in_a_text_are_kept_apart():
    assert left_to_right("א(a)") == [(3, True), (2, False), (1, True), (0, True)]
    assert left_to_right("א\U000e003c\U000e0037\U000e003e") == [(index, True) for index in (3, 2, 1, 0)]


@pytest.mark.parametrize("text", ["참나무", "橡树林", "かしの木"])
def test_the_systems_fonts_supply_what_the_first_lacks(system, text):
    (system / "cjk.ttc").symlink_to(cjk())
    size = (112, 40)
    # FreeType is given the file's first face, which in Noto's is the Japanese one.
    ours = drawn(text, 24, size, font=dejavu(), language="ja")
    assert likeness(ours, freetype(text, cjk(), 24, size)) > 0.85


def test_decomposed_text_is_the_same_as_composed():
    text = "참나무 Việt é"
    cjk(), dejavu()
    assert layout(unicodedata.normalize("NFD", text)).glyphs == layout(text).glyphs


@pytest.mark.parametrize("text", ["S\r\nT", "S\rT", "S\nT\n", "\ufeffS\nT"])
def test_line_ends_and_byte_order_marks_as_files_have_them(text):
    ours, clean = layout(text), layout("S\nT")
    assert (ours.glyphs, ours.places, ours.lines) == (clean.glyphs, clean.places, 2)


@pytest.mark.parametrize(
    "families",
    [
        ("Noto Sans", "Noto Sans CJK SC", "Noto Sans CJK TC", "Noto Sans CJK JP", "Noto Sans CJK KR"),
        ("Segoe UI", "Microsoft YaHei", "Microsoft JhengHei", "Yu Gothic UI", "Malgun Gothic"),
        ("Helvetica Neue", "Hiragino Sans GB", "Heiti TC", "Hiragino Sans", "Apple SD Gothic Neo"),
    ],
    ids=["linux", "windows", "macos"],
)
def test_han_characters_take_the_font_of_their_language(system, families):
    for index, family in enumerate(("A Decorative Font", *families)):
        save_font(system / f"{index}.ttf", family, {each: [SQUARE] for each in "S直の한"})
    latin, simplified, traditional, japanese, korean = (f"{family} 400" for family in families)
    assert typefaces("S直") == [latin, simplified]
    assert typefaces("S直の") == [latin, japanese, japanese]
    assert typefaces("한直") == [korean, korean]
    assert typefaces("直", language="zh_TW") == [traditional]
    assert typefaces("S直", language="ja") == [latin, japanese]


@pytest.mark.parametrize(
    ("platform", "folder"),
    [("linux", ".local/share/fonts"), ("darwin", "Library/Fonts"), ("win32", "Windows/Fonts")],
)
def test_each_platform_has_its_folders(tmp_path, monkeypatch, platform, folder):
    for name in ("TROMPE_FONTS", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {"HOME": tmp_path, "USERPROFILE": tmp_path, "WINDIR": tmp_path / "Windows"}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr(fonts.sys, "platform", platform)
    assert tmp_path / folder in fonts.font_folders()


def test_any_font_serves_for_a_rare_character_and_damaged_ones_are_passed_over(system):
    (system / "deep").mkdir()
    (system / "empty.ttf").touch()
    (system / "gone.ttf").symlink_to(system / "nowhere")
    (system / "noise.otf").write_bytes(np.random.default_rng(0).bytes(999))
    save_font(system / "a.ttf", "LastResort", {"ᚠ": [SQUARE]})
    save_font(system / "deep" / "RUNES.TTF", "Runes", {"ᚠ": [SQUARE]})
    assert typefaces("ᚠ") == ["Runes 400"]


def test_a_mark_comes_from_the_same_font_as_its_letter(system):
    plain = save_font(system / "plain.ttf", "Plain")
    save_font(system / "marked.ttf", "Marked", {"S": [SQUARE], "\u0332": [SQUARE]})
    assert typefaces("SS\u0332", font=plain) == ["Plain 400", "Marked 400", "Marked 400"]


def test_fonts_by_file_family_and_full_name_and_in_turn(system, tmp_path_factory):
    save_font(system / "regular.ttf", "Blocks")
    save_font(system / "bold.ttf", "Blocks", weight=700)
    own = save_font(tmp_path_factory.mktemp("own") / "내 글꼴.ttf", "Own", {"T": BLOCKS["T"]})
    assert typefaces("S", font="blocks") == ["Blocks 400"]
    assert typefaces("S", font="Blocks", bold=True) == ["Blocks 700"]
    assert typefaces("ST", font=[str(own), "Blocks 700"]) == ["Blocks 700", "Own 400"]


def test_only_bold_thickens_a_font_that_has_no_bold(tmp_path):
    font = save_font(tmp_path / "thin.ttf", "Thin", weight=100)
    plain, bold = (drawn("S", 30, (48, 48), font=font, bold=bold).sum() for bold in (False, True))
    assert plain == pytest.approx(21**2, rel=0.01)
    assert bold > 1.04 * plain


def test_a_variable_font_is_set_to_the_weight_that_is_asked_for(tmp_path):
    """Many default to their thinnest. This one's square widens by a thousandth of an em for each unit."""
    builder = FontBuilder(font=TTFont(save_font(tmp_path / "still.ttf", "Varied", weight=100)))
    builder.setupFvar([("wght", 100, 100, 900, "Weight")], [])
    widening = [(0, 0), (0, 0), (800, 0), (800, 0), *[(0, 0)] * 4]
    builder.setupGvar({"u53": [TupleVariation({"wght": (0, 1, 1)}, widening)]})
    builder.save(font := tmp_path / "varied.ttf")
    areas = [drawn("S", 20, (48, 48), font=font, bold=bold).sum() for bold in (False, True)]
    assert areas == pytest.approx([14 * 20, 14 * 26], rel=0.01)


def test_a_machine_without_fonts_draws_latin(system):
    assert drawn("Oak", 20, (64, 32)).sum() > 80
    assert len(set(layout("Oak").glyphs)) == 3


def test_a_character_that_no_font_has_is_reported_once_and_drawn_as_a_box(system):
    font = save_font(system / "blocks.ttf", "Blocks")
    with pytest.warns(UserWarning, match=r"U\+CC38 HANGUL SYLLABLE CAM, so 'S참' shows a box") as caught:
        labels = tp.Labels(["S", "S참"], [ORIGIN] * 2, font=font)
    assert caught[0].filename == __file__
    assert labels.missing == {"참"}
    assert labels.items["letters"].tolist() == [1, 2]
    labels.add(ORIGIN, "참")
    with pytest.warns(UserWarning, match=r"U\+B098") as caught:
        labels.update(texts="나")
    assert caught[0].filename == __file__
    assert labels.missing == {"나"}


def test_a_report_that_is_made_an_error_changes_nothing(system):
    labels = tp.Labels("Oak", ORIGIN)
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning):
        labels.update(texts="참", positions=(1, 1, 1))
    assert labels.texts == ["Oak"]
    assert not labels.positions.any()


def test_what_needs_no_glyph_is_not_missing(system):
    assert len(layout("a\u200d\u200e\ufe0f\u00ad\tb\u00a0c").glyphs) == 3


@pytest.mark.parametrize("kept", [0, 0.001, 0.5])
def test_a_font_that_is_cut_short_is_refused(tmp_path, kept):
    data = dejavu().read_bytes()
    (path := tmp_path / "cut.ttf").write_bytes(data[: int(kept * len(data))])
    with pytest.raises(tp.TrompeError, match=r"cut\.ttf: "):
        tp.Labels("Oak", ORIGIN, font=path)
