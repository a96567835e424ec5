"""The crowd demo: a wave goes round a full stadium, while a race is run and a parade circles the lawn."""

from collections.abc import Callable
from typing import Any

import numpy as np

from trompe.app.demos.crowd import stadium as bowl
from trompe.app.demos.crowd.people import person
from trompe.app.viewer.state import ViewerContent
from trompe.impostors.bake import bake
from trompe.impostors.scatter import Scatter
from trompe.scene.actor import Actor
from trompe.scene.camera import Camera
from trompe.scene.lights import Gradient, Sky, Sun
from trompe.scene.scene import Scene

# Shirts, trousers, skin and hair. Each is one impostor.
FANS = (
    ("#d5362c", "#2a3550", "#d9a27c", "#35241a"),
    ("#f2efe6", "#3c3c40", "#8a5a3c", "#16120f"),
    ("#2f6fd0", "#55514a", "#e8bb98", "#a87b3c"),
)
ATHLETE = "#ffd23a", "#1c1c22", "#b07850", "#1e1612"
SEAT_WIDTH, BLOCKS, AISLE_SHARE = 0.6, 36, 0.07
WAVES, SECONDS_BETWEEN_WAVES = 6, 8
RUNNERS, PARADE = 900, (40, 6)
# Given in full, so that no time goes on a search.
BAKE: dict[str, Any] = {"views": 40, "resolution": (24, 40), "elevation": (-10, 70), "samples": 2}


def build() -> ViewerContent:
    rng = np.random.default_rng(0)
    sun = Sun((5, 7, -3), "#fff0d8", 3.0, shadows=True)
    scene = Scene(sun=sun, sky=Sky("#cfe0ff", "#a09880", 1.3), background=Gradient("#3b82d6", "#dbe8f4"))
    scene.add(Actor(bowl.stadium()))
    fans, (athletes, move) = _fans(rng), _athletes(rng)
    for scatter in (*fans, athletes):
        scene.add(scatter)

    def animate(time: float) -> None:
        move(time)
        for scatter in fans:
            # Each cheers once when a wave comes, so only a few change in any frame.
            waves_behind = (time - (starts := scatter.get("start"))) // SECONDS_BETWEEN_WAVES
            if (due := waves_behind != 0).any():
                scatter.update(scatter.ids[due], start=(starts + waves_behind * SECONDS_BETWEEN_WAVES)[due])

    camera = Camera((44, 5.5, 44), (0, 3.5, 37), fov=45, near=0.5)
    title = f"a stadium of {sum(map(len, fans)):,} fans and {len(athletes):,} athletes"
    return ViewerContent(scene, camera, title, animate=animate)


def _fans(rng: np.random.Generator) -> list[Scatter]:
    outwards = bowl.FIRST_ROW[0] + (np.arange(bowl.ROWS) + 0.7) * bowl.ROW_DEPTH
    seats = (bowl.lap_length(outwards) / SEAT_WIDTH).astype(int)
    rows = np.repeat(np.arange(bowl.ROWS), seats)
    laps = np.concatenate([np.arange(count) / count for count in seats])
    positions, yaws = bowl.on_oval(laps * bowl.lap_length(outwards[rows]), outwards[rows])
    positions[:, 1] = bowl.FIRST_ROW[1] + rows * bowl.ROW_RISE
    around = np.arctan2(positions[:, 0], 1.4 * positions[:, 2]) / (2 * np.pi)
    is_taken = (around * BLOCKS % 1 > AISLE_SHARE) & (rng.random(len(rows)) < 0.93)
    # Each end of the stadium favours its own colour.
    kits = np.digitize(positions[:, 0] / 130 + rng.normal(0, 0.5, len(rows)), (-0.2, 0.2))
    scatters = []
    for kit, colors in enumerate(FANS):
        model, chosen = person(*colors), is_taken & (kits == kit)
        count = int(chosen.sum())
        scatters.append(
            Scatter(
                bake(model, animations="Cheer", loop=False, poses=21, **BAKE),
                positions[chosen],
                yaw=yaws[chosen] + rng.normal(90, 8, count),
                scale=rng.uniform(0.92, 1.05, count),
                tint=rng.uniform(0.8, 1, (count, 1)).repeat(3, axis=1),
                start=SECONDS_BETWEEN_WAVES * WAVES * around[chosen] + rng.normal(-3, 0.1, count),
                near=model,
            )
        )
    return scatters


def _athletes(rng: np.random.Generator) -> tuple[Scatter, Callable[[float], None]]:
    """With what moves them. Each goes at its clip's own speed, so no foot slides."""
    model = person(*ATHLETE)
    card = bake(model, animations=["Run", "Walk"], poses=12, **BAKE)
    ranks, files = np.indices(PARADE).reshape(2, -1)
    paces, lanes = rng.uniform(0.9, 1.25, RUNNERS), rng.uniform(0.4, bowl.LANES * bowl.LANE_WIDTH, RUNNERS)
    starts = np.append(rng.random(RUNNERS) * bowl.lap_length(lanes), 40 + 1.6 * ranks)
    outwards = np.append(lanes, -9 - 1.3 * files)
    # The outer files step faster, to keep their ranks straight from lap to lap.
    speeds = np.append(paces, bowl.lap_length(outwards[RUNNERS:]) / bowl.lap_length(-9))
    clips = np.repeat(list(card.animations), [RUNNERS, len(ranks)])
    metres_a_second = speeds * [card.clip(name).speed for name in clips]

    positions, yaws = bowl.on_oval(starts, outwards)
    phases = rng.random(len(clips))
    athletes = Scatter(card, positions, yaw=yaws, animation=clips, phase=phases, speed=speeds, near=model)

    def move(time: float) -> None:
        positions, yaws = bowl.on_oval(starts + metres_a_second * time, outwards)
        athletes.update(athletes.ids, positions=positions, yaw=yaws)

    return athletes, move
