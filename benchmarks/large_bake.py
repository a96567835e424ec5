"""The memory that `trompe bake` takes for a large model: 2 million triangles, and 8k textures."""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
from PIL import Image

import trompe as tp
from benchmarks.tables import print_table
from trompe.models.glb import GlbWriter

RINGS, TEXTURE_SIDE = 1000, 8192
# Fewer views take much less time, and nearly the same memory. Run as a script, it bakes the default ones.
QUICK = ("--views", "41")


def report_large_bake(options: tuple[str, ...] = QUICK) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "boulder.glb")
        # Made elsewhere, since a child's peak starts at its parent's.
        subprocess.run([sys.executable, "-m", "benchmarks.large_bake", "--write", path], check=True)
        started = perf_counter()
        command = [sys.executable, "-m", "trompe", "bake", path, *options]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError("the bake failed")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        name = " ".join(["`trompe bake", *options]) + "`"
        print_table(
            "Baking 2M triangles with four 8k textures",
            ["", "s", "peak GB"],
            [[name, f"{perf_counter() - started:.0f}", f"{peak / 1e9:.2f}"]],
        )


def write_boulder(path: Path) -> None:
    """A lumpy ball, with a texture each for colour, normals, roughness and occlusion."""
    u, v = np.meshgrid(np.linspace(0, 1, RINGS + 1), np.linspace(0, 1, RINGS + 1))
    around, down = 2 * np.pi * u, np.pi * v
    normals = np.stack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)], axis=-1)
    positions = normals * (1 + 0.05 * np.sin(9 * around) * np.sin(11 * down))[..., None]
    at = np.arange(u.size).reshape(u.shape)
    a, b, c, d = at[1:, :-1], at[1:, 1:], at[:-1, 1:], at[:-1, :-1]
    model = tp.Model.from_arrays(
        positions.reshape(-1, 3),
        np.stack([a, b, c, a, c, d], axis=-1).ravel(),
        normals=normals.reshape(-1, 3),
        uvs=np.column_stack([u.ravel(), v.ravel()]),
    )
    writer = GlbWriter()
    writer.add_meshes(model.meshes, model.name)

    def texture(mean: tuple[int, int, int]) -> dict[str, int]:
        tile = np.random.default_rng(mean).integers(-20, 20, (256, 256, 3)) + mean
        file = io.BytesIO()
        Image.fromarray(tile.astype(np.uint8)).resize((TEXTURE_SIDE,) * 2, 0).save(
            file, "PNG", compress_level=1
        )
        return {"index": writer.add("textures", {"source": writer.add_image(file.getvalue())})}

    (material,) = writer.document["materials"]
    material["pbrMetallicRoughness"] |= {
        "baseColorTexture": texture((150, 130, 110)),
        "metallicRoughnessTexture": texture((20, 200, 20)),
    }
    material |= {"normalTexture": texture((128, 128, 235)), "occlusionTexture": texture((220, 220, 220))}
    path.write_bytes(writer.to_bytes())


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:
        write_boulder(Path(sys.argv[2]))
    else:
        report_large_bake(tuple(sys.argv[1:]))
