"""The code in docs/web.md, run as it is written."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from figures import baked_walker, save_person, walker
from pictures import brightness, coverage, difference, overlap
from shapes import baked, tree

from trompe.impostors.impostor import encode_impostor
from web.tab import both_releases, camera_options, seen

ROOT = Path(__file__).parents[2]
RECIPES = re.findall(r"```jsx?\n(.*?)```", (ROOT / "docs" / "web.md").read_text("utf-8"), re.DOTALL)
VIEW = camera_options((0, 2, 10))


def recipe(words):
    (code,) = (each for each in RECIPES if words in each)
    return code


def run(tab, stage, code):
    """Its exports become `stage.recipe`. A module runs only once, so each gets a name of its own."""
    tab.routes[name := f"/recipe{len(tab.routes)}.js"] = code.encode()
    stage.run(
        """Object.assign(window, { scene, camera, renderer, forest: scatter, oak: scatter?.impostor });
        stage.recipe = await import(name)""",
        name=name,
    )


def click(tab, stage, x, y):
    stage.run("document.body.replaceChildren(renderer.domElement); renderer.render(scene, camera)")
    tab.page.click("canvas", position={"x": x, "y": y})


@both_releases
def test_ten_lines_put_a_forest_in_a_scene(tab):
    lines = recipe("const forest =")
    assert lines.count("\n") <= 10
    tab.routes["/oak.impostor.glb"] = encode_impostor(baked(tree()))
    stage = tab.stage(view=camera_options((0, 60, 250)))
    run(tab, stage, lines)
    assert coverage(seen(stage)) > 500


def test_a_click_on_a_trunk_chops_the_nearest_tree_and_one_beside_it_none(tab):
    stage = tab.stage(baked(tree()), VIEW, positions=[(0, 0, -2), (0, 0, 0)], quality="fast")
    run(tab, stage, recipe("new Raycaster"))
    click(tab, stage, 40, 46)
    assert stage.run("return [...scatter.ids]") == [0, 1]
    click(tab, stage, 32, 46)
    assert stage.run("return [...scatter.ids]") == [0]


@both_releases
def test_a_tree_in_focus_stays_sharp_before_a_blurred_wall(tab):
    stage = tab.stage(baked(tree()), VIEW | {"far": 100}, quality="fast")
    stage.run("scene.background = new THREE.Color('blue')")
    plain = seen(stage)
    run(tab, stage, recipe("new EffectComposer"))
    stage.run(
        "stage.picture = () => { stage.recipe.composer.render(); return renderer.domElement.toDataURL() }"
    )
    trunk = np.s_[44:54, 31:33]
    assert plain[trunk][..., 2].max() < 0.05
    assert seen(stage)[trunk][..., 2].max() < 0.1


def test_cascades_light_it_once(tab):
    stage = tab.stage(baked(tree()), VIEW, quality="fast")
    stage.run("stage.chunks = { ...THREE.ShaderChunk }; renderer.shadowMap.enabled = true")
    stage.run("sun.position.set(-1, 1, -1); sun.color.set('white'); sun.intensity = 3")
    expected = seen(stage)
    run(tab, stage, recipe("new CSM"))
    stage.run("scene.remove(sun); stage.recipe.csm.update()")
    picture = seen(stage)
    stage.run("Object.assign(THREE.ShaderChunk, stage.chunks)")
    assert brightness(picture) == pytest.approx(brightness(expected), rel=0.03)


def test_tiles_come_and_go(tab):
    stage = tab.stage(baked(tree()), VIEW)
    expected = seen(stage)
    run(tab, stage, recipe("function loadTile"))
    stage.run("scatter.clear(); for (const x of [0, 1]) stage.recipe.loadTile(x, [x, 0, 0])")
    stage.run("stage.recipe.dropTile(1)")
    assert difference(seen(stage), expected) < 0.001


def test_wind_and_a_crowd_move_by_the_page_s_clock(tab, tmp_path):
    tab.routes["/person.impostor.glb"] = encode_impostor(baked_walker())
    tab.routes["/person.glb"] = save_person(tmp_path / "person.glb", walker()).read_bytes()
    stage = tab.stage(baked(tree()), VIEW, quality="fast")
    run(tab, stage, recipe("new Wind"))
    before = seen(stage)
    tab.page.wait_for_function("forest.now > window.began + 0.9 || (window.began ??= forest.now) < 0")
    assert stage.run("return stage.recipe.crowd.progress(1)[0]") == 1
    assert overlap(seen(stage), before) < 0.95


def test_react_three_fiber_draws_it_and_hears_a_click(tab):
    app = """
        import { Canvas } from "@react-three/fiber";
        import { StrictMode } from "react";
        import { createRoot } from "react-dom/client";
        export const root = createRoot(document.body.appendChild(document.createElement("div")));
        root.render(
          <StrictMode>
            <Canvas
              style={{ width: 64, height: 64 }} camera={camera} frameloop="demand"
              onCreated={(state) => { window.fiber = state }}
            >
              <Forest impostor={oak} positions={[[0, 0, -2], [0, 0, 0]]} quality="fast" />
            </Canvas>
          </StrictMode>,
        );
    """
    options = [
        "--bundle",
        "--format=esm",
        "--loader=jsx",
        "--jsx=automatic",
        "--external:three",
        "--external:trompe",
    ]
    bundle = subprocess.check_output(
        [ROOT / "node_modules/.bin/esbuild", *options], input=recipe("extend(") + app, text=True, cwd=ROOT
    )
    stage = tab.stage(baked(tree()), VIEW)
    stage.run("document.body.replaceChildren()")
    run(tab, stage, bundle)
    tab.page.wait_for_function("window.fiber?.scene.children[0]?.drawn.cards === 2")
    tab.page.click("canvas", position={"x": 32, "y": 46})
    assert stage.run("const [trees] = fiber.scene.children; return [[...trees.ids], trees.quality]") == [
        [0],
        "fast",
    ]
    stage.run("stage.recipe.root.unmount()")
    assert [text for text in tab.clear() if "THREE.Clock" not in text] == []  # Fiber's own.
