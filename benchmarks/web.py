"""The three.js runtime in Chromium: its error, its speed beside the ring peer, and what it downloads."""

import gzip
import json
from collections.abc import Iterator

import numpy as np
from playwright.sync_api import Page

import trompe as tp
from benchmarks import walk, yardstick
from benchmarks.browser import THREE, Routes, open_page, start
from benchmarks.forest_scene import FAR, FOV, NEAR, SIZE, TREE_HEIGHT, Forest, View, camera_pose, forest
from benchmarks.forests import CASES, FRAMES, OAK, WARMUP, coverage_cells
from benchmarks.ring_peer import RingPeer
from benchmarks.stage import Stage
from benchmarks.tables import print_table
from trompe.hosts.three import dependency
from trompe.hosts.three.downloads import encode_near_levels, slimmed
from trompe.hosts.three.site import RUNTIME_MODULE
from trompe.impostors.impostor import encode_impostor

QUALITIES = ("high", "fast")
# A round of few trees is over within one busy moment of the machine, so there the two take several turns.
FEW, ROUNDS = 10_000, 7


def report_web() -> None:
    report_web_error()
    report_web_forests()
    report_web_walk()
    report_web_edits()
    report_web_downloads()


def report_web_error() -> None:
    header = ["Model", *(f"{quality} {side}" for quality in QUALITIES for side in yardstick.SIDES)]
    routes: Routes = {}
    with open_page(routes) as page:
        print_table("FLIP in three.js", [*header, "coverage", "brightness"], _error_rows(page, routes))


def _error_rows(page: Page, routes: Routes) -> Iterator[list[str]]:
    stages = {quality: Stage(page, (1, 1), antialias=quality == "high") for quality in QUALITIES}
    flips = []
    for name in yardstick.names():
        routes["/impostor.glb"] = encode_impostor(yardstick.impostor(name))
        scores = [
            yardstick.score(name, strip)
            for quality, stage in stages.items()
            for strip in _strips(stage, name, quality)
        ]
        flips.append([score["flip"] for score in scores])
        high = scores[: len(yardstick.SIDES)]
        ratios = (" / ".join(f"{score[ratio]:.2f}" for score in high) for ratio in ("coverage", "brightness"))
        yield [name, *(f"{flip:.3f}" for flip in flips[-1]), *ratios]
    yield ["**Mean**", *(f"**{flip:.3f}**" for flip in np.mean(flips, axis=0)), "", ""]


def _strips(stage: Stage, name: str, quality: str) -> Iterator[np.ndarray]:
    options = {"positions": [0, 0, 0], "quality": quality}
    stage.run("scatter?.removeFromParent(); await stage.addScatter('impostor.glb', options)", options=options)
    return strips(stage, name)


def strips(stage: Stage, name: str) -> Iterator[np.ndarray]:
    """The reference's twelve views of the stage side by side, at each size."""
    for side in yardstick.SIDES:
        stage.run("renderer.setSize(side, side, false)", side=side)
        pictures = []
        for view in json.loads((yardstick.REFERENCES / f"{name}.json").read_text())["views"]:
            stage.run("stage.aim(view); sun.position.set(...view.sun)", view=view)
            pictures.append(stage.picture())
        yield np.hstack(pictures)


def report_web_forests() -> None:
    with RingPeer(yardstick.model_path(OAK)) as peer:
        peer.routes["/impostor.glb"] = encode_impostor(yardstick.impostor(OAK))
        stage = Stage(peer.page, SIZE)
        stage.run("await stage.addScatter('impostor.glb', { quality: 'fast' })")
        print_table(
            'Forests in three.js, at "fast"',
            ["Trees", "ring peer, ms", "ms", "ratio", "JavaScript, ms", "coverage", "horizon", "placing, ms"],
            ([name, *_forest_row(stage, peer, forest(count), view)] for name, (count, view) in CASES.items()),
        )


def _forest_row(stage: Stage, peer: RingPeer, trees: Forest, view: View) -> list[str]:
    impostor = yardstick.impostor(OAK)
    scale = trees.scale * TREE_HEIGHT / np.ptp(impostor.bounds[:, 1])
    columns = {"positions": trees.positions, "yaw": np.radians(trees.yaw), "scale": scale}
    peer.routes |= {f"/{name}.bin": values.astype("<f4").tobytes() for name, values in columns.items()}
    placing = stage.run(
        """const placements = {};
        for (const name of names) placements[name] = new Float32Array(await stage.loadBytes(`${name}.bin`));
        const began = performance.now();
        scatter.place(placements);
        return performance.now() - began;""",
        names=list(columns),
    )
    poses = np.array([camera_pose(view, trees.side, frame) for frame in range(WARMUP + FRAMES)]).tolist()
    lens = {"position": poses[-1][0], "target": poses[-1][1], "fov": FOV, "near": NEAR, "far": FAR}
    rounds = []
    for _ in range(ROUNDS if len(trees.positions) < FEW else 1):
        theirs = peer.frame_times(trees, view, FRAMES, WARMUP)
        ours = stage.run("stage.aim(lens); return stage.frameTimes(poses)", lens=lens, poses=poses)[WARMUP:]
        rounds += [(ring, our["whole"], our["javascript"]) for ring, our in zip(theirs, ours, strict=True)]
    ring, whole, javascript = np.median(rounds, axis=0)

    scene = tp.Scene()
    scene.add(tp.Scatter(impostor, trees.positions, yaw=trees.yaw, scale=scale))
    reference = tp.Renderer(SIZE, "high").render(scene, tp.Camera(**lens)).rgba[..., 3] / 255
    speed = [f"{ring:.1f}", f"{whole:.1f}", f"{whole / ring:.2f}", f"{javascript:.1f}"]
    return [*speed, *coverage_cells(stage.picture()[..., 3] / 255, reference), f"{placing:.0f}"]


def report_web_walk() -> None:
    """They take turns, so that a busy moment slows them alike."""
    impostor = yardstick.impostor(OAK)
    routes: Routes = {
        "/impostor.glb": encode_impostor(impostor),
        "/levels.glb": encode_near_levels(impostor, yardstick.model(OAK)),
    }
    with walk.walk_page(routes) as (page, settings):
        pages = {
            "three.js": start(page, "walk.js", settings),
            'The runtime, "fast"': start(page, "runtime-walk.js", settings | {"wind": False}),
            "The same in a wind": start(page, "runtime-walk.js", settings | {"wind": True}),
        }
        times = [
            [
                each.evaluate("(walk, pose) => walk.frameTimes([pose])[0]", walk.pose(frame))
                for each in pages.values()
            ]
            for frame in range(walk.WARMUP + walk.FRAMES)
        ]
    means = np.mean(times[walk.WARMUP :], axis=0)
    rows = ([name, f"{mean:.0f}", f"{mean / means[0]:.2f}"] for name, mean in zip(pages, means, strict=True))
    print_table("The walk in three.js", ["", "mean, ms", "ratio"], rows)


def report_web_edits() -> None:
    with open_page({"/impostor.glb": encode_impostor(yardstick.impostor(OAK))}) as page:
        times = start(page, "edits.js", {"count": 1_000_000, "side": 5000}).json_value()
    rows = ([name, f"{time:.1f}"] for name, time in times.items())
    print_table("A million instances in three.js, with the next frame's JavaScript", ["", "ms"], rows)


def report_web_downloads() -> None:
    oak = yardstick.model(OAK)
    impostors = {
        "The oak, at the defaults": yardstick.impostor(OAK),
        "As a ring": tp.bake(oak, layout="ring"),
        "As a ring, with baked lighting": tp.bake(oak, layout="ring", bake_lighting=True),
    }
    downloads = {name: [encode_impostor(slimmed(impostor))] for name, impostor in impostors.items()}
    downloads["The runtime"] = [RUNTIME_MODULE.read_bytes()]
    downloads["three.js and its add-ons"] = [(THREE / name).read_bytes() for name in dependency.FILES]
    rows = (
        [name, *(f"{sum(map(len, each)) / 1e3:,.0f}" for each in (files, map(gzip.compress, files)))]
        for name, files in downloads.items()
    )
    print_table("Downloads of an exported site", ["Part", "kB", "kB with gzip"], rows)
