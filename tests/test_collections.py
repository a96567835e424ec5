"""The contract that Scatter, Decals, Billboards and Labels share."""

import copy
import pickle
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pictures import assert_same_frame, changed_pixels, scene_of
from shapes import baked, disc, floor, globe

import trompe as tp

ORIGIN = (0, 0, 0)
ROW = np.array([(x, 0.0, 0) for x in (-4, -2, 0, 2, 4)])
ABOVE = tp.Camera.orthographic((0, 20, 0), height=12)


class Kind(NamedTuple):
    """options: two values for each, neither of them the standard one, in the shape that they read back in."""

    make: Callable
    options: dict
    also_needed: tuple = ()

    def add(self, collection, positions, **options):
        return collection.add(positions, *self.also_needed, **options)


COLORS = [(1, 0.6, 0.2), (0.2, 0.4, 0.8)]
SHARED = {"color": COLORS, "opacity": [0.25, 0.5], "roll": [-30, 250]}
KINDS = {
    "Scatter": Kind(
        lambda positions, **options: tp.Scatter(baked(globe()), positions, **options),
        {"tint": COLORS, "yaw": [-30, 250], "scale": [(0.5, 0.6, 0.7), (2, 2, 2)]},
    ),
    "Decals": Kind(
        lambda positions, **options: tp.Decals(disc(), positions, **options),
        SHARED | {"size": [(1, 2, 3), (2, 2, 2)], "directions": [(0, -0.8, 0.6), (1, 0, 0)], "order": [2, 3]},
    ),
    "Billboards": Kind(
        lambda positions, **options: tp.Billboards(disc(), positions, **options),
        SHARED | {"size": [(1, 2), (3, 4)], "pivot": [(0, 0), (1, 0.25)], "born": [1e6, -2]},
    ),
    "Labels": Kind(
        lambda positions, **options: tp.Labels("H", positions, **options),
        SHARED | {"size": [9, 20], "outline_color": COLORS, "offset": [(1, 2), (3, 4)]},
        also_needed=("H",),
    ),
}
every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
every_option = pytest.mark.parametrize(
    ("kind", "name"),
    [
        pytest.param(kind, name, id=f"{title}.{name}")
        for title, kind in KINDS.items()
        for name in kind.options
    ],
)


def assert_values(collection, name, expected):
    # A scatter keeps its tints in 8 bits a channel.
    assert_allclose(getattr(collection, name), expected, atol=0.003 if name == "tint" else 1e-4)


def standard_value(kind, name):
    return kind.make(ORIGIN).get(name)[0]


def state(kind, collection):
    return {name: getattr(collection, name) for name in ("ids", "positions", *kind.options)}


def on_a_floor(collection):
    return scene_of(tp.Actor(floor(20), (0, -0.1, 0)), collection)


def picture(collection):
    return tp.Renderer((64, 64), "fast").render(on_a_floor(collection), ABOVE)


@every_kind
def test_ids_rise_and_are_never_used_again(kind):
    collection = kind.make(ROW)
    collection.remove([0, 3, 1, 3])
    assert kind.add(collection, (9, 9, 9)).tolist() == [5]
    assert (len(collection), collection.ids.tolist()) == (3, [2, 4, 5])
    assert collection.positions[:, 0].tolist() == [0, 4, 9]
    collection.clear()
    assert (len(collection), collection.positions.shape) == (0, (0, 3))
    assert kind.add(collection, ROW[:2]).tolist() == [6, 7]


@every_option
def test_values_read_back_as_they_were_given(kind, name):
    first, second = kind.options[name]
    collection = kind.make(ROW[:4], **{name: np.array([first, second] * 2)})
    collection.remove([1])
    assert_values(collection, name, [first, first, second])
    assert_array_equal(collection.get(name, [3, 0]), getattr(collection, name)[[2, 0]])
    collection.update(**{name: np.roll(getattr(collection, name), 1, axis=0)})
    assert_values(collection, name, [second, first, first])


@every_option
@pytest.mark.parametrize("count", [0, 1, 4])
def test_a_single_value_in_the_constructor_is_the_default(kind, name, count):
    first, second = kind.options[name]
    collection = kind.make(ROW[:count], **{name: first})
    kind.add(collection, ORIGIN, **{name: second})
    kind.add(collection, ORIGIN)
    assert_values(collection, name, [*[first] * count, second, first])


@every_option
@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("container", [list, np.array])
def test_an_array_in_the_constructor_is_not_the_default(kind, name, count, container):
    values = [kind.options[name][0]] * count
    collection = kind.make(ROW[:count], **{name: container(values)})
    kind.add(collection, ORIGIN)
    assert_values(collection, name, [*values, standard_value(kind, name)])


@every_option
def test_none_is_the_standard_value(kind, name):
    value, standard = kind.options[name][0], standard_value(kind, name)
    collection = kind.make(ROW[:2], **{name: value})
    collection.update([1], positions=None, **{name: None})
    # A decal's direction is part of its place, like its position.
    assert_values(collection, name, [value, value if name == "directions" else standard])
    assert_array_equal(collection.positions, ROW[:2])
    assert_values(kind.make(ORIGIN, **{name: None}), name, [standard])


@every_option
def test_arrays_are_copied_on_the_way_in_and_out(kind, name):
    positions, value = ROW[:2].copy(), np.array(kind.options[name][:1], float)
    collection = kind.make(positions, **{name: value})
    for array in (positions, value, collection.ids, collection.positions, getattr(collection, name)):
        array[:] = 0
    kind.add(collection, ROW[2])[:] = 0
    assert collection.ids.tolist() == [0, 1, 2]
    assert_array_equal(collection.positions, ROW[:3])
    assert_values(collection, name, [kind.options[name][0]] * 3)


@every_option
def test_setting_an_option_as_an_attribute_points_to_update(kind, name):
    for each in (name, "positions"):
        with pytest.raises(tp.TrompeError, match=rf"update\({each}=...\)"):
            setattr(kind.make(ORIGIN), each, 1)


MISTAKES = {
    "positions must be finite; item 1": lambda c, add: add([ORIGIN, (0, np.nan, 0)]),
    "positions must be from .*item 1": lambda c, add: add([ORIGIN, (1e300, 0, 0)]),
    r"positions must have shape \(n, 3\)": lambda c, add: add([(0, 0), (1, 1)]),
    "positions must be numbers": lambda c, add: add([ORIGIN, (1, 1)]),
    r"positions has shape \(2, 3\), but there are 4": lambda c, add: c.update(positions=ROW[:2]),
    "past the limit": lambda c, add: add(np.broadcast_to(np.zeros(3), (10**10, 3))),
    "no option 'colour'; choose from positions": lambda c, add: c.update(positions=ORIGIN, colour="red"),
    "no option 'hue'": lambda c, add: add(ORIGIN, hue=None),
    "no option 'alive'": lambda c, add: c.get("alive"),
    "item 1 is 2, which was removed": lambda c, add: c.remove([0, 2]),
    "item 0 is 2, which was removed": lambda c, add: c.get("positions", 2),
    "item 1 is 77": lambda c, add: c.update([0, 77], positions=ORIGIN),
    "item 0 is -1": lambda c, add: c.remove([-1]),
    "ids must be whole numbers": lambda c, add: c.remove([True, False, True, False]),
    "ids must be numbers": lambda c, add: c.remove([[0], [1, 3]]),
}


@every_kind
@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named_and_changes_nothing(kind, message):
    collection = kind.make(ROW)
    collection.remove([2])
    before = state(kind, collection)
    with pytest.raises(tp.TrompeError, match=message):
        MISTAKES[message](collection, lambda *given, **options: kind.add(collection, *given, **options))
    np.testing.assert_equal(state(kind, collection), before)


@every_option
def test_a_bad_value_is_named_and_changes_nothing(kind, name):
    collection = kind.make(ROW)
    before, good = state(kind, collection), np.array([kind.options[name][0]] * 6, float)
    bad = good[:5].copy()
    bad[3] = np.nan
    for values, message in ((bad, f"{name} must be finite; item 3"), (good, f"{name} has .*5 items")):
        for edit in (kind.make, collection.update, lambda **given: kind.add(collection, **given)):
            with pytest.raises(tp.TrompeError, match=message):
                edit(positions=ROW + 1, **{name: values})
    np.testing.assert_equal(state(kind, collection), before)


@every_kind
def test_too_many_items_are_refused_before_memory_is_taken(kind):
    with pytest.raises(tp.TrompeError, match="past the limit"):
        kind.make(np.broadcast_to(np.zeros(3), (10**10, 3)))


@every_kind
def test_a_renderer_follows_every_edit(kind):
    color = next(iter(kind.options))
    collection, renderer = kind.make(ROW, **{color: "blue"}), tp.Renderer((64, 64), "fast")
    scene = on_a_floor(collection)
    last = renderer.render(scene, ABOVE)
    for edit in (
        lambda: collection.update([1], **{color: "red"}),
        lambda: collection.update([2], positions=(0, 0, 3)),
        lambda: collection.remove([0]),
        lambda: collection.remove([3, 4]),
        collection.clear,
        lambda: kind.add(collection, ROW[:2]),
    ):
        edit()
        frame = renderer.render(scene, ABOVE)
        assert changed_pixels(frame, last) > 0
        assert_same_frame(frame, picture(collection))
        last = frame


@every_kind
@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_looks_the_same_and_changes_by_itself(kind, copied):
    collection = kind.make(ROW, **{name: values[0] for name, values in kind.options.items()})
    collection.remove([1])
    before, other = state(kind, collection), copied(collection)
    assert_same_frame(picture(other), picture(collection))
    other.update([0], positions=(1, 2, 3))
    other.remove([2])
    assert kind.add(other, ORIGIN).tolist() == [5]
    np.testing.assert_equal(state(kind, collection), before)
