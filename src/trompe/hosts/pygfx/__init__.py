"""A trompe scene inside a pygfx one, each hiding the other. docs/hosts.md is the manual.

pygfx hands its colour and depth to effect passes. This one gives the depth to trompe, which then draws only
what is in front, and lays that over the colour. The pictures cross by way of the host, so the two libraries
need not share a device, or even an adapter.
"""

from trompe.extras import needing

with needing("pygfx", "drawing into pygfx"):
    from trompe.hosts.pygfx.scene_pass import ScenePass, add_scene

__all__ = ["ScenePass", "add_scene"]
