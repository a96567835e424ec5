"""`Labels`: text that stands in the scene and faces the view.

A text is shaped once, when it is given (text/layout.py). Each glyph is then a quad, drawn from a distance
field while it is small and from its curves when it is large (drawing/glyph.wgsl). A label that looks the same
wherever it stands is drawn once into a bitmap, which later frames copy (drawing/bitmap_cache.py).
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Set
from copy import deepcopy
from functools import partial
from itertools import islice
from operator import length_hint
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import number, one_of
from trompe.errors import TrompeError
from trompe.geometry.arrays import Ints
from trompe.labels.text.fonts import Fonts
from trompe.labels.text.layout import ALIGNMENTS, COLUMNS, Typesetter
from trompe.scene.items import Collection, Items
from trompe.scene.options import COLOR, HUGE, OPACITY, POSITIONS, ROLL, Columns, Option, Options, within
from trompe.scene.quads import PIVOT, UNITS, distance_range
from trompe.scene.settings import Setting, switch
from trompe.scene.view import View

MAX_LABELS = 1_000_000
MAX_CHARACTERS = 10_000
# In one collection. Their glyphs, and the quads for those, fit in buffers that any adapter can bind.
MAX_TOTAL_CHARACTERS = 4_000_000
# In ems. Glyphs' distance fields extend this far, and a little further for the edge's smoothing.
MAX_OUTLINE = 0.25

Texts = str | Iterable[str]
PER_PIXEL = "per_pixel"
DEFAULT_SIZES = {"px": 16, "m": 1}

OPTIONS = Options(
    "label",
    positions=POSITIONS,
    size=Option("f8", DEFAULT_SIZES["px"], within(0, HUGE)),
    color=COLOR,
    opacity=OPACITY,
    outline=Option("f8", 0.1, within(0, MAX_OUTLINE, meaning="as a share of the size")),
    outline_color=COLOR._replace(default=(0, 0, 0)),
    pivot=PIVOT,
    offset=Option("(2,)f4", (0, 0), within(-HUGE, HUGE, 2)),
    roll=ROLL,
    priority=Option("f8", 0, within(-np.inf, np.inf)),
)


def _depth_test_mode(name: str, value: Any) -> bool | str:
    if isinstance(value, str) and value != PER_PIXEL:
        raise TrompeError(f"{name} must be True, False or {PER_PIXEL!r}, not {value!r}")
    return PER_PIXEL if isinstance(value, str) else bool(value)


def _checked_texts(texts: Any, count: int, other_characters: int) -> list[str]:
    """One for each of `count` labels, or one for all. other_characters: those of the labels that stay."""
    if isinstance(texts, bytes | Mapping | Set) or not isinstance(texts, Iterable):
        raise TrompeError(f"texts must be a string or a list of them, not {type(texts).__name__}")
    texts = np.atleast_1d(texts) if isinstance(texts, np.ndarray) else texts
    # An iterator may never end, so it is read only until it is known to be too long.
    listed: list[Any] = [texts] if isinstance(texts, str) else [*islice(texts, count + 2)]
    if len(listed) not in (1, count):
        given = f"{max(length_hint(texts), len(listed)):,}"
        more = " or more" if isinstance(texts, Iterator) and len(listed) > count else ""
        raise TrompeError(
            f"there are {given}{more} texts for {count:,} labels; give one each, or one for all"
        )
    for index, text in enumerate(listed):
        if not isinstance(text, str):
            raise TrompeError(
                f"texts must be strings; item {index} is {text!r:.40}, so pass it through str()"
            )
        if len(text) > MAX_CHARACTERS:
            raise TrompeError(
                f"texts: item {index} has {len(text):,} characters, past the limit of {MAX_CHARACTERS:,}; "
                "split it"
            )
    total = other_characters + sum(map(len, listed)) * (count if len(listed) == 1 else 1)
    if total > MAX_TOTAL_CHARACTERS:
        raise TrompeError(
            f"texts: {total:,} characters in all are past the limit of {MAX_TOTAL_CHARACTERS:,}; "
            "share them between several Labels"
        )
    for index, text in enumerate(listed):
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise TrompeError(
                f"texts: item {index} is not valid Unicode; decode it as it was encoded"
            ) from error
    return [text.item() if isinstance(text, np.str_) else text for text in listed]


def _font_option(name: str) -> property:
    """An attribute that shapes every text again when it is set."""
    return property(
        lambda labels: labels._typesetter.options[name],
        lambda labels, value: labels._set_font_option(name, value),
    )


class Labels(Collection):
    """Texts at positions. docs/labels.md has the whole table of options.

    Each of these takes one value or one for each label. It is changed with `update`, and reads back:
    size: of the font's em, in `units`. By default 16 pixels, or 1 metre.
    outline: its width as a share of `size`, up to 0.25. By default 0.1, and black around white text.
    pivot: the point of the text's box at the position, by default its middle. (0, 0) is bottom left.
    offset: right and up from there, in `units`.
    roll: degrees anticlockwise.
    priority: of two labels that `declutter` finds overlapping, the higher stays; if equal, the nearer.

    The rest are for all the labels, and can be set later:
    font: a file, an installed font's name, or a list of them. The system's fonts supply what they lack.
    language: a tag such as "ja" or "zh-TW", which chooses between the forms of Han characters.
    snap: puts text that is sized in pixels on whole pixels, so that it looks the same wherever it moves.
    depth_test: True shows a label whole, or hides it whole if its position is hidden. "per_pixel" hides just
        the parts that are behind something. False draws over everything.
    depth_bias: metres by which a label counts as nearer than it is, so that what it names cannot hide it.
    spacing: the pixels that `declutter` keeps clear between labels.
    fade_near, fade_far: the distances from the camera between which labels fade in, and out.
    """

    painter = "trompe.labels.drawing.painter:LabelPainter"
    _options = OPTIONS

    units = Setting(partial(one_of, choices=UNITS))
    align = Setting(partial(one_of, choices=ALIGNMENTS))
    line_spacing = Setting(partial(number, low=0, high=100))
    snap = Setting(switch)
    depth_test = Setting(_depth_test_mode)
    depth_bias = Setting(partial(number, low=0, high=HUGE))
    declutter = Setting(switch)
    spacing = Setting(partial(number, low=0, high=1000))
    fade_near = Setting(distance_range)
    fade_far = Setting(distance_range)
    fog = Setting(switch)
    font, bold, language = map(_font_option, ("font", "bold", "language"))

    def __init__(
        self,
        texts: Texts = (),
        positions: ArrayLike = (),
        *,
        size: ArrayLike | None = None,
        units: str = "px",
        color: ArrayLike | None = None,
        opacity: ArrayLike | None = None,
        outline: ArrayLike | None = None,
        outline_color: ArrayLike | None = None,
        pivot: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        roll: ArrayLike | None = None,
        priority: ArrayLike | None = None,
        font: Fonts = None,
        bold: bool = False,
        language: str | None = None,
        align: str = "center",
        line_spacing: float = 1.25,
        snap: bool = True,
        depth_test: bool | str = True,
        depth_bias: float = 0.0,
        declutter: bool = False,
        spacing: float = 2,
        fade_near: tuple[float, float] | None = None,
        fade_far: tuple[float, float] | None = None,
        fog: bool = True,
        visible: bool = True,
        layers: int = 1,
    ) -> None:
        super().__init__(Items(MAX_LABELS, **OPTIONS.dtypes, **COLUMNS), visible, layers)
        self.units, self.align, self.line_spacing, self.snap = units, align, line_spacing, snap
        self.depth_test, self.depth_bias = depth_test, depth_bias
        self.declutter, self.spacing = declutter, spacing
        self.fade_near, self.fade_far, self.fog = fade_near, fade_far, fog
        self._typesetter = Typesetter(font, bold, language)
        given = {"size": size, "color": color, "opacity": opacity, "outline": outline}
        given |= {"outline_color": outline_color, "pivot": pivot, "offset": offset}
        given |= {"roll": roll, "priority": priority}
        self._add(*self._first_values(positions, given), texts)

    def add(self, positions: ArrayLike, texts: Texts, **options: Any) -> Ints:  # type: ignore[override]
        """Add labels, and return their ids. Single values given to the constructor are the defaults."""
        return self._add(*self._new_values(positions, options), texts)

    def update(self, ids: ArrayLike | None = None, *, texts: Texts | None = None, **options: Any) -> None:
        """Change what is given, for some labels or for all. After an error, nothing has changed."""
        rows, values = self._changed_values(ids, options)
        if texts is not None:
            values |= self._replacing_texts(rows, texts)
        self.items.update(rows, values)

    @property
    def texts(self) -> list[str]:
        """In the order of `ids`."""
        return list(self.items.live("texts"))

    @property
    def missing(self) -> set[str]:
        """The characters in these labels that no font has."""
        return {character for layout in self.items.live("layout") for character in layout.missing}

    def farthest(self, view: View) -> float:
        return float(view.distances((self.items["positions"] - view.origin).T).max(initial=0))

    @property
    def is_snapped(self) -> bool:
        return self.snap and self.units == "px"

    def __getstate__(self) -> dict[str, Any]:
        """Layouts hold open fonts, so a copy shapes its texts again."""
        items = deepcopy(self.items, dict.fromkeys(map(id, self.items["layout"])))
        return vars(self) | {"items": items, "_typesetter": self._typesetter.options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _typesetter=Typesetter(**state["_typesetter"]))
        self.items.update(slice(None), self._typesetter.set(list(self.items["texts"])))

    def _checked(self, given: dict[str, Any], count: int) -> Columns:
        if "size" in given and given["size"] is None:
            given = given | {"size": DEFAULT_SIZES[self.units]}
        return super()._checked(given, count)

    def _add(self, count: int, values: Columns, texts: Texts) -> Ints:
        shaped = self._typesetter.set(_checked_texts(texts, count, self._characters))
        return self.items.add(count, values | shaped)

    def _replacing_texts(self, rows: Ints | slice, texts: Texts) -> Columns:
        others = self._characters - self.items["characters"][rows].sum()
        return self._typesetter.set(_checked_texts(texts, self.items.count_of(rows), others))

    def _set_font_option(self, name: str, value: Any) -> None:
        typesetter = Typesetter(**self._typesetter.options | {name: value})
        self.items.update(self.items.rows_of(None), typesetter.set(self.texts))
        self._typesetter = typesetter

    @property
    def _characters(self) -> int:
        return int(np.sum(self.items["characters"], where=self.items.alive))
