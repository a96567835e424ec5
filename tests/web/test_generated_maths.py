"""The impostor's maths, in WGSL and in the GLSL that is generated from it.

The inputs are seeded. The answers come from the formulas of docs/format.md, or from averaging real normals.
"""

import re
import runpy
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from gpu_kernels import kernel_of
from numpy.testing import assert_allclose

from benchmarks.browser import files_in
from trompe.geometry.transforms import normalize
from trompe.gpu.buffers import create_buffer, read_buffer, upload_buffer
from trompe.gpu.recorder import Recorder
from trompe.impostors.drawing.atlas import grid_record
from trompe.impostors.grid import ViewGrid

SOURCES = Path(__file__).parents[2] / "js"
both_languages = pytest.mark.parametrize("language", ["wgsl", "glsl"])

KERNEL = """
#include "impostors/drawing/maths.wgsl"
%s
@group(1) @binding(0) var<storage> inputs: array<vec4f>;
@group(1) @binding(1) var<storage, read_write> outputs: array<vec4f>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x < arrayLength(&outputs) { outputs[thread.x] = answer(inputs[thread.x]); }
}
"""
IN_WEBGL = """
    const { maths } = await import('./trompe/shaders/maths.js');
    const { gridOf } = await import('./trompe/views.js');
    const count = inputs.length / 4;
    const floats = new Float32Array(inputs);
    const texture = new THREE.DataTexture(floats, count, 1, THREE.RGBAFormat, THREE.FloatType);
    texture.needsUpdate = true;
    const material = new THREE.ShaderMaterial({
      uniforms: { inputs: { value: texture }, grid: { value: gridOf(file) } },
      vertexShader: 'void main() { gl_Position = vec4(position, 1.0); }',
      fragmentShader: `${maths} ${source} uniform sampler2D inputs;
        void main() { gl_FragColor = answer(texelFetch(inputs, ivec2(gl_FragCoord.xy), 0)); }`,
    });
    const target = new THREE.WebGLRenderTarget(count, 1, { type: THREE.FloatType });
    renderer.setRenderTarget(target);
    const screen = new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material);
    renderer.render(screen, new THREE.OrthographicCamera(-1, 1, 1, -1, -1));
    const outputs = new Float32Array(inputs.length);
    renderer.readRenderTargetPixels(target, 0, 0, count, 1, outputs);
    return [...outputs];
"""
# The views if the input's w is 0, or else their weights.
VIEWS_AROUND = {
    "wgsl": """@group(0) @binding(0) var<uniform> grid: Grid;
        fn answer(given: vec4f) -> vec4f {
            let blend = views_around(grid, given.xyz, grid.rows == 1u);
            return vec4f(select(blend.weights, vec3f(blend.views), given.w == 0.0), 0.0);
        }""",
    "glsl": """uniform Grid grid;
        vec4 answer(vec4 given) {
            ViewBlend blend = views_around(grid, given.xyz, grid.rows == 1u);
            return vec4(given.w == 0.0 ? vec3(blend.views) : blend.weights, 0.0);
        }""",
}


@pytest.fixture
def answers(tab, tmp_path):
    """Runs a function `answer` from four floats to four, for each row of `inputs`."""
    tab.routes |= files_in(SOURCES, "/trompe")

    def in_wgsl(source, inputs, resources):
        recorder, outputs = Recorder(), create_buffer(inputs.nbytes)
        bound = {name: recorder.put(record) for name, record in resources.items()}
        kernel = kernel_of(KERNEL % source, tmp_path)
        recorder.dispatch(kernel, bound | {"inputs": upload_buffer(inputs), "outputs": outputs}, len(inputs))
        recorder.submit()
        return read_buffer(outputs, np.float32)

    def run(language, sources, inputs, grid=None):
        inputs = np.ascontiguousarray(inputs, np.float32)
        if language == "wgsl":
            resources = {"grid": grid_record(SimpleNamespace(grid=grid))} if grid else {}
            return in_wgsl(sources[language], inputs, resources).reshape(-1, 4)
        file = {
            "rows": list(grid.counts) if grid else [1],
            "elevation": [grid.low, grid.high] if grid else [0, 0],
        }
        values = {"source": sources[language], "file": file}
        return np.reshape(tab.stage().run(IN_WEBGL, inputs=inputs.ravel().tolist(), **values), (-1, 4))

    return run


def specified_weights(grid, direction):
    """Each view's weight, by "Choosing views" in docs/format.md."""
    rows, weights = grid.counts, np.zeros(len(grid))
    azimuth = np.arctan2(direction[0], direction[2]) / (2 * np.pi) % 1
    if grid.layout == "ring":
        side, past = divmod(azimuth * rows[0], 1)
        np.add.at(weights, [int(side), (int(side) + 1) % rows[0]], [1 - past, past])
        return weights
    elevation = np.degrees(np.arcsin(direction[1]))
    down = np.clip((grid.high - elevation) / (grid.high - grid.low), 0, 1) * (len(rows) - 1)
    upper = min(int(down), len(rows) - 2)
    narrow, wide = sorted([upper, upper + 1], key=rows.__getitem__)
    w = down - upper if wide > narrow else 1 - (down - upper)
    face = min(int(4 * azimuth), 3)
    along = (4 * azimuth - face) * (rows[narrow] // 4 + w)
    step = min(int(along), rows[narrow] // 4)
    past = along - step
    corners = [(narrow, step), (wide, step + 1), (wide, step), (narrow, step + 1)]
    views = [sum(rows[:row]) + (face * (rows[row] // 4) + k) % rows[row] for row, k in corners]
    np.add.at(weights, views, [1 - w, past, w - past, 0] if past <= w else [1 - past, w, 0, past - w])
    return weights


@both_languages
@pytest.mark.parametrize(
    "options", [("hemisphere", 181), ("sphere", 258), ("ring", 5), ("hemisphere", 100, (-40, 60))], ids=str
)
def test_the_views_around_a_direction(answers, language, options):
    grid = ViewGrid.densest(*options)
    directions = normalize(np.random.default_rng(0).normal(size=(300, 3)))
    directions = np.vstack([directions, np.eye(3), -np.eye(3)]) + 0.0
    inputs = np.vstack([np.pad(directions, [(0, 0), (0, 1)], constant_values=w) for w in (0, 1)])
    found = answers(language, VIEWS_AROUND, inputs, grid=grid)
    views, weights = found[:, :3].reshape(2, -1, 3)
    assert (np.diff(weights) <= 0).all()
    spread = np.zeros((len(directions), len(grid)))
    np.add.at(spread, (np.arange(len(directions))[:, None], views.astype(int)), weights)
    assert_allclose(spread, [specified_weights(grid, direction) for direction in directions], atol=0.01)


# The input is a mean normal and its reversal. The eye is along +Z, and the light at (0.6, 0, 0.8).
MEAN_LIGHTING = {
    "wgsl": """fn answer(given: vec4f) -> vec4f {
            let halfway = normalize(vec3f(0.6, 0.0, 1.8));
            let facing = mean_facing(given.xyz, given.w, vec3f(0, 0, 1), vec3f(0.6, 0, 0.8), halfway);
            return vec4f(facing.irradiance, mean_highlight(0.2, facing, 0.4, 1.0), facing.eye, facing.spread);
        }""",
    "glsl": """vec4 answer(vec4 given) {
            vec3 halfway = normalize(vec3(0.6, 0.0, 1.8));
            Facing facing = mean_facing(given.xyz, given.w, vec3(0, 0, 1), vec3(0.6, 0, 0.8), halfway);
            return vec4(facing.irradiance, mean_highlight(0.2, facing, 0.4, 1.0), facing.eye, facing.spread);
        }""",
}
TO_LIGHT = (0.6, 0, 0.8)


def test_the_light_on_a_mean_normal(answers):
    random = np.random.default_rng(0)
    axes = normalize(random.normal(size=(200, 1, 3)))
    fanned = normalize(axes + random.normal(size=(200, 2000, 3)) * random.uniform(0, 1.5, (200, 1, 1)))
    flipped = axes * np.where(random.random((200, 2000, 1)) < random.uniform(0, 0.4, (200, 1, 1)), -1, 1)
    normals = np.vstack([fanned, flipped])
    inputs = np.column_stack([normals.mean(axis=1), np.repeat([0, 1], 200)])
    wgsl, glsl = (answers(language, MEAN_LIGHTING, inputs) for language in ("wgsl", "glsl"))
    assert_allclose(glsl, wgsl, rtol=1e-3, atol=1e-4)
    assert_allclose(glsl[:, 0], np.maximum(normals @ TO_LIGHT, 0).mean(axis=1), atol=0.06)


@pytest.fixture(scope="module")
def generator():
    return SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "scripts" / "generate_glsl.py"))


def test_the_generated_glsl_is_current(generator):
    assert generator.THREE_MODULE.read_text("utf-8") == generator.three_module(), "run `make generate`"


def test_the_generated_glsl_is_plain_enough_for_any_engine(generator):
    glsl = generator.THREE_MODULE.read_text("utf-8")
    assert not re.findall(r"#|\b(?:layout|uniform|precision|main|sampler\w+|mat\dx\d)\b", glsl)


def test_a_function_that_naga_would_rename_is_refused(generator):
    wgsl = "struct S { x: f32 } fn a(gain: f32) -> f32 { return gain; } fn gain(s: S) -> f32 { return s.x; }"
    with pytest.raises(ValueError, match="gain"):
        generator.translate(wgsl)


def test_a_card_s_varyings_fit_in_the_15_rows_that_webgl_promises():
    # Parallax has the most. Points have no parallax.
    source = re.sub(
        r"#ifdef POINTS.*?#else", "", (SOURCES / "shaders/card.js").read_text(), count=1, flags=re.S
    )
    counts = Counter()
    for kind, names in re.findall(r"\$\{way\} (\w+) ([^;]+);", source):
        counts[kind] += len(names.split(","))
    assert set(counts) == {"float", "vec2", "vec3", "vec4", "mat3"}
    triples = counts["vec3"] + 3 * counts["mat3"]
    assert counts["float"] <= triples, "each float shares the row of a vec3"
    assert triples + counts["vec4"] + counts["vec2"] / 2 <= 15
