"""The billboard demo."""

from pictures import assert_same_frame, changed_pixels

import trompe as tp
from trompe.app.demos.field import build


def test_the_field_shows_each_kind_of_thing_and_depends_on_time_alone():
    demo, renderer = build(), tp.Renderer((320, 180), "fast")

    def at(time):
        demo.animate(time)
        return renderer.render(demo.scene, demo.camera, time)

    still, later = at(demo.still_time), at(31.7)
    assert changed_pixels(still, later, by=20) > 5000
    assert_same_frame(at(demo.still_time), still)
    seen = {type(demo.scene[id]) for id in set(still.ids[..., 0].flat) - {-1}}
    assert seen == {tp.Actor, tp.Billboards, tp.Labels}
