"""The demos of decals, billboards, weather and crowds."""

import pytest
from pictures import assert_same_frame, changed_pixels

import trompe as tp
from trompe.app.demos import cabin, crowd, field, yard


@pytest.mark.parametrize(
    ("build", "kinds", "counted"),
    [
        (yard.build, {tp.Actor}, "decal_receivers"),
        (field.build, {tp.Actor, tp.Billboards, tp.Labels}, "billboards"),
        (cabin.build, {tp.Actor, tp.Scatter}, "flakes"),
        (crowd.build, {tp.Actor, tp.Scatter}, "instances"),
    ],
    ids=["yard", "field", "cabin", "crowd"],
)
def test_each_shows_its_kinds_of_thing_and_depends_on_time_alone(build, kinds, counted, monkeypatch):
    monkeypatch.setattr(crowd, "BAKE", {"views": 6, "resolution": (8, 16), "samples": 1})
    monkeypatch.setattr(crowd, "FANS", crowd.FANS[:1])
    monkeypatch.setattr(crowd, "RUNNERS", 100)
    monkeypatch.setattr(crowd.bowl, "ROWS", 4)
    demo, renderer = build(), tp.Renderer((320, 180), "fast")

    def at(time):
        demo.animate(time)
        return renderer.render(demo.scene, demo.camera, time)

    still, later = at(demo.start_time), at(31.7)
    assert changed_pixels(still, later, by=20) > 2000
    assert_same_frame(at(demo.start_time), still)
    seen = {type(demo.scene[id]) for id in set(still.ids[..., 0].flat) - {-1}}
    assert seen >= kinds
    assert getattr(still.stats, counted) > 400
