"""The preprocessor."""

import pytest

from trompe.gpu import shaders
from trompe.gpu.shaders import Binding, assemble, find_bindings, flags_of, plug

NESTED = """
#if A
a
    #if !B || C
    a_and_either
    #else
    a_and_neither
    #endif
#else
not_a
    #if B
    only_b
    #endif
#endif
always
"""


@pytest.fixture(autouse=True)
def own_flags(monkeypatch):
    monkeypatch.setattr(shaders, "declared_flags", lambda: {"A", "B", "C", "OFF"})


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        ("", "D"),
        ("#const D", ""),
        ("#if OFF\n#if A || !D\n#endif\n#endif", ""),
        ("#if A\n#elif D\n#endif", "A"),
    ],
)
def test_an_undeclared_flag_is_an_error_wherever_it_is(source, flags, tmp_path):
    (path := tmp_path / "unknown.wgsl").write_text(source)
    with pytest.raises(ValueError, match=r"unknown\.wgsl.* flag D"):
        assemble(str(path), frozenset(flags))


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        ("", "not_a always"),
        ("B", "not_a only_b always"),
        ("A", "a a_and_either always"),
        ("AB", "a a_and_neither always"),
        ("ABC", "a a_and_either always"),
    ],
)
def test_conditions_nest(flags, kept, tmp_path):
    (path := tmp_path / "nested.wgsl").write_text(NESTED)
    assert assemble(str(path), frozenset(flags)).split() == kept.split()


@pytest.mark.parametrize(("flags", "kept"), [("", "c"), ("A", "a"), ("AB", "a"), ("B", "b")])
def test_only_the_first_branch_that_holds_is_kept(flags, kept, tmp_path):
    (path := tmp_path / "chain.wgsl").write_text("#if A\na\n#elif B\nb\n#else\nc\n#endif")
    assert assemble(str(path), frozenset(flags)) == kept


def test_a_flag_becomes_a_constant_once(tmp_path):
    (path := tmp_path / "const.wgsl").write_text("#const A\n#const B\n#const A")
    assert assemble(str(path), frozenset("A")) == "const A = true;\nconst B = false;"


def test_plugs_are_called_by_rising_order_and_only_from_their_own_hook(tmp_path):
    for name in ("early", "late", "other"):
        (tmp_path / f"{name}.wgsl").write_text(f"fn {name}")
    (path := tmp_path / "main.wgsl").write_text("#call HOOK(x);")
    plugs = [("HOOK", "late", 10), ("HOOK", "early", -1), ("HOOKED", "other", 0)]
    flags = frozenset().union(
        *(plug(hook, str(tmp_path / f"{name}.wgsl"), order) for hook, name, order in plugs)
    )
    assert assemble(str(path), flags).splitlines() == ["early(x);", "late(x);", "fn early", "fn late"]


def test_a_file_is_included_once_and_a_skipped_include_does_not_count(tmp_path):
    include = f'#include "{tmp_path / "inner.wgsl"}"'
    (tmp_path / "inner.wgsl").write_text(f"{include}\ninner")
    (path := tmp_path / "outer.wgsl").write_text(
        f"#if OFF\n{include}\n#endif\nfirst\n{include}\n{include}\nlast"
    )
    assert assemble(str(path), frozenset()).split() == ["first", "inner", "last"]


def test_flags_are_the_switches_that_are_on():
    assert flags_of(A=True, B=None, C=[1], D=0) == {"A", "C"}


def test_bindings_are_read_back():
    code = """
        @group(0) @binding(12) var<storage, read_write> counts: array<atomic<u32>>;
        @group(3) @binding(1) var map: texture_2d<f32>;"""
    assert find_bindings(code) == [
        Binding(0, 12, "counts", "storage, read_write"),
        Binding(3, 1, "map", "texture_2d<f32>"),
    ]


@pytest.mark.parametrize(("flags", "kept"), [("", ""), ("A", "kept"), ("AB", ""), ("BC", "kept")])
def test_and_binds_tighter_than_or(flags, kept, tmp_path):
    (path := tmp_path / "and.wgsl").write_text("#if C || A && !B\nkept\n#endif")
    assert assemble(str(path), frozenset(flags)) == kept


@pytest.mark.parametrize(
    "source",
    ["#if A & B\n#endif", "#if (A)\n#endif", "#if\n#endif", "#ifdef A\n#endif", "#if A", "#else", "#endif"],
)
def test_a_malformed_directive_is_an_error_even_where_it_is_skipped(source, tmp_path):
    (path := tmp_path / "bad.wgsl").write_text(f"#if OFF\n#endif\n{source}")
    with pytest.raises(ValueError, match=r"bad\.wgsl"):
        assemble(str(path), frozenset())
