"""Frame times of the yardstick's forests in Godot: the add-on, the ring peer, and the real tree."""

from collections.abc import Iterator
from statistics import median

import numpy as np
from PIL import Image

import trompe as tp
from benchmarks import yardstick
from benchmarks.forest_scene import FAR, FOV, NEAR, SIZE, TREE_HEIGHT, Forest, View, camera_pose, forest
from benchmarks.forests import CASES, OAK, coverage_cells
from benchmarks.godot.engine import Stage, as_rgba
from benchmarks.tables import print_table

SIDES, SIDE_SIZE, SUPERSAMPLING = 8, (128, 256), 4
# The contenders take turns, so that a busy moment of the machine falls on all of them.
ROUNDS, WARMUP, FRAMES = 2, 1, 3
# With more, "high" and the real trees take seconds a frame on a software adapter.
MOST_FOR_SLOW_WAYS = 1400
# The real trees are cut into squares of this side, since Godot culls and simplifies a MultiMesh as a whole.
REAL_CHUNK = 32.0

ADD_MULTIMESH = """
var multimesh := MultiMesh.new()
multimesh.transform_format = MultiMesh.TRANSFORM_3D
multimesh.mesh = stage.kept[mesh]
var records: PackedFloat32Array = stage.floats(path)
multimesh.instance_count = records.size() / 12
multimesh.buffer = records
stage.add(MultiMeshInstance3D.new(), {multimesh = multimesh, lod_bias = scale}, stage.kept[group])
"""


def report_forests(stage: Stage) -> None:
    header = ["Trees", "ring peer, ms", "fast, ms", "ratio", "coverage", "horizon", "placing, ms"]
    header += ["high, ms", "real trees, ms"]
    print_table(f"Forests in Godot, {stage.renderer}", header, _rows(stage))


def _rows(stage: Stage) -> Iterator[list[str]]:
    card = bake_ring(stage)
    for name, (count, view) in CASES.items():
        trees = forest(count)
        lenses = [lens_at(view, trees, frame) for frame in range(WARMUP + FRAMES)]
        stage.run("stage.reset()")
        plant_ring(stage, card, trees, view)
        placing = plant_scatter(stage, "fast", trees, lenses[0])
        times = timed(stage, ["ring", "fast"], lenses)
        coverage = _coverage(stage.picture(SIZE, lenses[0])[..., 3], trees, lenses[0])
        slow = _slow_ways(stage, trees, lenses[: WARMUP + 1]) if count <= MOST_FOR_SLOW_WAYS else ["", ""]
        speed = [f"{times['ring']:.0f}", f"{times['fast']:.0f}", f"{times['fast'] / times['ring']:.2f}"]
        yield [name, *speed, *coverage, f"{placing:.0f}", *slow]


def _slow_ways(stage: Stage, trees: Forest, lenses: list[dict]) -> list[str]:
    stage.run("stage.kept.fast.quality = TrompeImpostor.Quality.HIGH")
    _plant_real(stage, trees)
    return [f"{time:.0f}" for time in timed(stage, ["fast", "real"], lenses, rounds=1).values()]


def lens_at(view: View, trees: Forest, frame: int) -> dict:
    position, target = camera_pose(view, trees.side, frame)
    return {"position": position, "target": target, "fov": FOV, "near": NEAR, "far": FAR}


def timed(stage: Stage, groups: list[str], lenses: list[dict], rounds: int = ROUNDS) -> dict[str, float]:
    """The median frame of each group, drawn alone. The last stays visible."""
    code = """
        for child in stage.things.get_children(): child.visible = child == stage.kept[group]
        return await stage.frame_times(size, lenses)
    """
    times = {group: [] for group in groups}
    for group in groups * rounds:
        times[group] += stage.run(code, group=group, size=SIZE, lenses=lenses)[WARMUP:]
    return {group: median(each) for group, each in times.items()}


def plant_scatter(stage: Stage, group: str, trees: Forest, lens: dict) -> float:
    """Returns the milliseconds from the buffer to the end of a first, tiny frame."""
    code = """
        var records: PackedFloat32Array = stage.floats(path)
        var began := Time.get_ticks_usec()
        stage.kept[group] = stage.add(TrompeScatter.new(), {impostor = impostor, quality = 1})
        stage.kept[group].add_buffer(records)
        await stage.frame_times([16, 9], [lens])
        return (Time.get_ticks_usec() - began) / 1000.0
    """
    path = stage.buffer(trees.positions, trees.yaw, _scales(trees))
    return stage.run(code, group=group, path=path, impostor=f"res://impostors/{OAK}.impostor.glb", lens=lens)


def bake_ring(stage: Stage) -> dict:
    """Photograph the real tree from its sides, with the light baked in. Returns the card that they fit."""
    model = yardstick.model(OAK)
    angles = np.arange(SIDES) * 2 * np.pi / SIDES
    rights = np.array([np.cos(angles), 0 * angles, -np.sin(angles)])
    width = 2 * max((mesh.positions @ rights).max() for mesh in model.meshes)
    height, middle = np.ptp(model.bounds[:, 1]), model.bounds[:, 1].mean()
    lines = SIDE_SIZE[1] * SUPERSAMPLING
    stage.run("stage.reset()\nstage.add(load(path).instantiate())", path=f"res://models/{OAK}.glb")
    strip = Image.new("RGBA", (SIDES * SIDE_SIZE[0], SIDE_SIZE[1]))
    for side, angle in enumerate(angles):
        lens = {"target": (0, middle, 0), "height": height, "near": 1, "far": 4 * width}
        lens["position"] = (2 * width * np.sin(angle), middle, 2 * width * np.cos(angle))
        picture = as_rgba(stage.picture((round(lines * width / height), lines), lens))
        strip.paste(
            Image.fromarray(picture).resize(SIDE_SIZE, Image.Resampling.BOX), (side * SIDE_SIZE[0], 0)
        )
    strip.save(path := stage.project / ".ring.png")
    return {"atlas": str(path), "width": width, "height": height, "middle": middle}


def plant_ring(stage: Stage, card: dict, trees: Forest, view: View) -> None:
    code = """
        var image := Image.load_from_file(card.atlas)
        image.fix_alpha_edges()
        image.generate_mipmaps()
        var quad := QuadMesh.new()
        quad.size = Vector2(card.width, card.height)
        quad.center_offset.y = card.middle
        quad.material = ShaderMaterial.new()
        quad.material.shader = load("res://stage/ring.gdshader")
        quad.material.set_shader_parameter("atlas", ImageTexture.create_from_image(image))
        stage.kept.quad = quad
        stage.kept.ring = stage.add(Node3D.new())
    """
    stage.run(code, card=card)
    eye, _ = camera_pose(view, trees.side, frame=0)
    _add_multimesh(stage, "ring", "quad", trees, np.argsort(np.linalg.norm(trees.positions - eye, axis=1)))


def _plant_real(stage: Stage, trees: Forest) -> None:
    code = """
        var model: Node = load(path).instantiate()
        stage.kept.tree = model.find_children("*", "MeshInstance3D")[0].mesh
        model.free()
        stage.viewport.mesh_lod_threshold = 1.0
        stage.kept.real = stage.add(Node3D.new())
    """
    stage.run(code, path=f"res://models/{OAK}.glb")
    _, chunks = np.unique(trees.positions // REAL_CHUNK, axis=0, return_inverse=True)
    for chunk in range(chunks.max() + 1):
        _add_multimesh(stage, "real", "tree", trees, np.flatnonzero(chunks == chunk))


def _add_multimesh(stage: Stage, group: str, mesh: str, trees: Forest, chosen: np.ndarray) -> None:
    scales = _scales(trees)[chosen]
    path = stage.buffer(trees.positions[chosen], trees.yaw[chosen], scales, only_transforms=True)
    stage.run(ADD_MULTIMESH, group=group, mesh=mesh, path=path, scale=scales.mean())


def _scales(trees: Forest) -> np.ndarray:
    return trees.scale * TREE_HEIGHT / np.ptp(yardstick.model(OAK).bounds[:, 1])


def _coverage(alpha: np.ndarray, trees: Forest, lens: dict) -> list[str]:
    """Beside what Python draws at "high"."""
    scene = tp.Scene()
    scene.add(tp.Scatter(yardstick.impostor(OAK), trees.positions, yaw=trees.yaw, scale=_scales(trees)))
    reference = tp.Renderer(SIZE, "high").render(scene, tp.Camera(**lens)).rgba[..., 3] / 255
    return coverage_cells(alpha, reference)
