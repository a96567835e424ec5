"""A small impostor file, and files that are not quite one."""

import json

from app.command_line import octahedron
from shapes import baked, toy

from benchmarks.browser import encode_model
from trompe.impostors.impostor import encode_impostor
from trompe.models.glb import join_glb, split_glb


def whole():
    return encode_impostor(baked(toy(), views=13, resolution=16))


def with_parameters(**changes):
    text, binary = split_glb(whole(), "")
    document = json.loads(text)
    document["extensions"]["TROMPE_impostor"] |= changes
    return join_glb(json.dumps(document).encode(), binary)


def a_model():
    return encode_model(octahedron())
