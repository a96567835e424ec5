"""The files of one species, as the runtime loads them. docs/format.md specifies them."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from trompe.geometry.arrays import Bytes
from trompe.hosts.species import Species
from trompe.hosts.three.downloads import encode_near_levels, slimmed
from trompe.impostors.cells import COMPRESSIONS
from trompe.impostors.impostor import Impostor, encode_impostor
from trompe.impostors.shipping.ktx2 import encode_ktx2
from trompe.impostors.shipping.mips import make_mips
from trompe.impostors.storage.extension import Exported
from trompe.impostors.storage.png import encode_maps

IMPOSTOR, HITS, MODEL = "impostor.glb", "hits.ktx2", "model.glb"
# three.js's materials have no diffuse transmission.
UNUSED_MAPS = ("transmission",)
# A material's channel that strays less than this from its mean is as good as constant.
EVEN_DEVIATION = 0.03
# Ray casts read coverage and depth at this level, rounded to these steps, which halves the download.
HITS_LEVEL, HITS_STEPS = 1, (17, 5)


def species_files(species: Species) -> dict[str, bytes]:
    """By name. The impostor comes after the files that it needs."""
    maps = {name: atlas for name, atlas in species.impostor.maps.items() if name not in UNUSED_MAPS}
    impostor = replace(species.impostor, maps=maps)
    mips = make_mips(impostor)
    with ThreadPoolExecutor() as pool:
        jobs = {
            f"{name}.{compression}.ktx2": pool.submit(encode_ktx2, levels, compression)
            for name, levels in mips.items()
            for compression in COMPRESSIONS
        }
        files = {f"{name}.png": png for name, png in encode_maps(slimmed(impostor).maps).items()}
        files |= {name: job.result() for name, job in jobs.items()}
    files[HITS] = encode_ktx2([_hits(mips)], None)
    files[IMPOSTOR] = encode_impostor(impostor, Exported(_even_material(impostor)))
    return files | ({MODEL: encode_near_levels(species.impostor, species.model)} if species.model else {})


def gpu_bytes(species: Species) -> int:
    return species.impostor.cells.nbytes(species.impostor.maps.keys() - UNUSED_MAPS, "bc7")


def download_bytes(paths: Iterable[Path]) -> int:
    """Of a species' files, what a desktop fetches for the impostor."""
    return sum(path.stat().st_size for path in paths if path.name.endswith((IMPOSTOR, HITS, ".bc7.ktx2")))


def _hits(mips: dict[str, list[Bytes]]) -> Bytes:
    coverage = mips["albedo"][HITS_LEVEL][..., 3]
    depth = mips["normal"][HITS_LEVEL][..., 3] if "normal" in mips else np.full_like(coverage, 128)
    return np.asarray(np.rint(np.dstack([coverage, depth]) / HITS_STEPS) * HITS_STEPS, np.uint8)


def _even_material(impostor: Impostor) -> tuple[float, float, float, float] | None:
    """The runtime cannot measure it from compressed maps, as js/statistics.js does from plain ones."""
    if "material" not in impostor.maps:
        return impostor.material
    coverage = impostor.maps["albedo"][..., 3]
    values, weights = impostor.maps["material"][coverage > 0] / 255, coverage[coverage > 0]
    means = np.average(values, axis=0, weights=weights)
    variances = np.average((values - means) ** 2, axis=0, weights=weights)
    return tuple(means.round(4).tolist()) if variances[1:].max() < EVEN_DEVIATION**2 else None
