"""Copied and pickled scenes, actors and decals go their own way."""

import copy
import pickle

import numpy as np
import pytest
from pictures import scene_of
from shapes import box, disc

import trompe as tp


def marked_crate():
    pivot, gone = tp.Actor(None), tp.Actor(box())
    crate = tp.Actor(box(), parent=pivot)
    marks = tp.Decals(disc(), (0, 0, 0), size=(1, 1, 4), attach_to=crate)
    scene = scene_of(gone, pivot, crate, marks, background="red")
    scene.remove(gone)
    assert marks.receivers(0) == [crate]
    return scene


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda scene: pickle.loads(pickle.dumps(scene))])
def test_a_clone_keeps_its_ids_parents_and_attachments_and_moves_alone(clone):
    original = marked_crate()
    pivot, crate, marks = scene = clone(original)
    pivot.position = (10, 0, 0)
    assert scene.background == "red"
    assert marks.receivers(marks.ids) == [crate]
    np.testing.assert_allclose(marks.positions, [(10, 0, 0)])
    np.testing.assert_allclose(original[3].positions, [(0, 0, 0)])
    origins = [(0, 9, 0), (10, 9, 0)]
    assert scene.raycast(origins, (0, -1, 0)).objects.tolist() == [-1, 2]
    assert original.raycast(origins, (0, -1, 0)).objects.tolist() == [2, -1]
    with pytest.raises(ValueError, match="read-only"):
        crate.position[0] = 1


def test_shallow_copies_share_actors_but_not_what_they_hold():
    pivot, crate, marks = scene = marked_crate()
    other_scene, other_marks = copy.copy(scene), copy.copy(marks)
    other_scene.remove(crate)
    other_marks.add((0, 1, 0))
    pivot.position = (10, 0, 0)
    assert (len(scene), len(marks), marks.receivers(0, scene)) == (3, 1, [crate])
    np.testing.assert_allclose(other_marks.positions, [(10, 0, 0), (10, 1, 0)])
