"""What the runtime says to files and arguments that are wrong."""

import pytest
from shapes import baked, toy

from web.bad_files import a_model, whole, with_parameters
from web.tab import camera_options

REFUSAL = """
    try { %s } catch (error) { if (error instanceof trompe.TrompeError) return error.message; throw error }
    throw new Error('it was accepted');
"""


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (lambda: b"", "not an impostor"),
        (
            lambda: b"\n<!doctype html><title>A server's page for all it lacks</title>",
            "a web page, as Vite does",
        ),
        (a_model, "a model, not an impostor"),
        (lambda: with_parameters(version=3, rows="new"), "version 3, and this runtime reads up to 2"),
        (lambda: whole()[:-100], "cut short"),
        (lambda: with_parameters(radius=None), "radius is missing or out of range"),
        (lambda: with_parameters(rows=[1, 5, 7]), "make no hemisphere"),
        (lambda: with_parameters(cellSize=[8, 8]), "where its cells need"),
        (lambda: with_parameters(statistics={"edge": 0.5}), "statistics is missing or out of range"),
        (lambda: with_parameters(frames=99), "no frames"),
        (lambda: whole().replace(b"IDAT", b"oops"), "damaged"),
        (lambda: whole().replace(b"\x89PNG", b"oops"), "not a plain 8-bit RGBA PNG"),
        (lambda: with_parameters(clips=[{"name": "A", "seconds": 1, "first": 1, "count": 1}]), "its clips"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tab, content, words):
    tab.routes["/bad.glb"] = content()
    message = tab.stage().run(REFUSAL % "await trompe.loadImpostor('bad.glb')")
    assert message.startswith("bad.glb: ")
    assert words in message


def test_a_missing_file_is_named(tab):
    message = tab.stage().run(REFUSAL % "await trompe.loadImpostor('gone.glb')")
    assert message == "gone.glb: cannot load it: the server answered 404; check the path"
    assert "404" in tab.clear()[0]


def test_bad_arguments_are_named_and_change_nothing(tab):
    stage = tab.stage(baked(toy(), views=13, resolution=16))
    for statement, words in {
        "new trompe.Scatter(trompe.loadImpostor('impostor.glb'))": "await loadImpostor",
        "scatter.place({ positions: [1, 2] })": "positions must be x, y and z",
        "scatter.place({ positions: [[1, 2], [3, 4], [5, 6]] })": "rows of 3, all alike; item 0 has 2",
        "scatter.place({ positions: [[1, 2, 3], [4, 5], [6, 7, 8, 9]] })": "item 1 has 2 numbers",
        "scatter.place({ positions: [[0, 0, 0], [0, NaN, 0]] })": "positions must be finite; item 1 has NaN",
        "scatter.place({ positions: new Float32Array(3 * 8000001) })": "past the limit of 8000000",
        "scatter.place({ positions: [0, 0, 0], yaw: [1, 2] })": "yaw must be rows of 1",
        "scatter.place({ positions: [0, 0, 0], yaw: 1, rotation: [0, 0, 0, 1] })": "not both",
        "scatter.place({ positions: [0, 0, 0], scale: 0 })": "scale must be positive",
        "scatter.place({ positions: [0, 0, 0], tint: [255, 0, 0] })": "tint must be from 0 to 1",
        "scatter.place({ positions: [0, 0, 0], tint: 'red' })": "tint must be a number or a list",
        "scatter.place({ position: [0, 0, 0] })": 'no option "position"',
        "scatter.quality = 'best'": '"high" or "fast"',
        "scatter.switchSize = -1": "switchSize",
        "scatter.near = 'oak.glb'": "near must be an Object3D",
        "scatter.near = new THREE.Group()": "no visible meshes",
        "scatter.near = new THREE.Mesh(undefined, new THREE.RawShaderMaterial())": "has a RawShaderMaterial",
        "scatter.near = []": "an empty list",
        "scatter.add({ yaw: 1 })": "positions must be a number or a list",
        "scatter.update(0, { positions: [9, 9, 9], scale: -1 })": "scale must be positive",
        "scatter.update([0, 1], { scale: 2 })": "no instance with the id 1",
        "scatter.update(undefined, { scale: 2 })": "ids must be a number or a list",
        "scatter.update(0)": "needs what to change",
        "scatter.remove([0, 0.5])": "no instance with the id 0.5",
        "scatter.remove(undefined)": "ids must be a number or a list",
        "scatter.get('colour')": 'no option "colour"',
        "scatter.update({ phase: 0.5 })": "has no animations",
        "scatter.wind = [4, 0, 0]": "wind must be a Wind",
        "new trompe.Wind({ velocity: 4 })": "velocity must be x, y and z",
        "new trompe.Wind({ gustiness: 2 })": "gustiness must be from 0 to 1",
        "scatter.time = NaN": "time must be a number",
    }.items():
        assert words in stage.run(REFUSAL % statement)
    assert stage.run("return [scatter.instanceCount, scatter.quality, scatter.near]") == [1, "high", None]
    assert stage.run("return [...scatter.get('positions')]") == [0, 0, 0]


def test_the_webgpu_renderer_is_named(tab):
    stage = tab.stage(baked(toy(), views=13, resolution=16), camera_options((0, 1, 9)))
    drawing = """const { WebGPURenderer } = await import('./three/build/three.webgpu.js');
        (await new WebGPURenderer({ forceWebGL: true }).init()).render(scene, camera)"""
    assert "WebGPURenderer is not supported" in stage.run(REFUSAL % drawing)
