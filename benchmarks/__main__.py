"""Measures everything in docs/performance.md: `python -m benchmarks [SECTION...]`."""

import argparse
import os
import sys
from collections.abc import Callable, Mapping

from benchmarks import yardstick
from benchmarks.baking import report_baking
from benchmarks.billboards import report_billboards
from benchmarks.clipping import report_clipping
from benchmarks.clips import report_clips
from benchmarks.crowds import report_crowds
from benchmarks.decals import report_decals
from benchmarks.error import report_error, report_flicker
from benchmarks.forests import OAK, report_forests, report_ten_million
from benchmarks.frames import report_frames
from benchmarks.godot.report import report_godot
from benchmarks.labels import report_labels
from benchmarks.landscapes import report_light
from benchmarks.large_bake import report_large_bake
from benchmarks.leaks import report_leaks
from benchmarks.maps import report_maps
from benchmarks.ring_peer import RingPeer
from benchmarks.scaling import report_scaling
from benchmarks.scene_files import report_scene_files
from benchmarks.shipping import report_shipping
from benchmarks.terrain import report_terrain_levels
from benchmarks.viewer import report_viewer
from benchmarks.walk import report_walk, report_wind
from benchmarks.weather import report_weather
from benchmarks.web import report_web
from trompe.gpu.adapters import describe
from trompe.gpu.device import device

# Before anything else has filled the process.
FIRST = {"leaks": report_leaks, "large-bake": report_large_bake}
BESIDE_THE_PEER = {"forests": report_forests, "baking": report_baking}
ALONE = {
    "walk": report_walk,
    "wind": report_wind,
    "crowds": report_crowds,
    "light": report_light,
    "terrain-levels": report_terrain_levels,
    "frames": report_frames,
    "ten-million": report_ten_million,
    "error": report_error,
    "flicker": report_flicker,
    "clips": report_clips,
    "decals": report_decals,
    "clipping": report_clipping,
    "billboards": report_billboards,
    "labels": report_labels,
    "weather": report_weather,
    "web": report_web,
    "godot": report_godot,
    "shipping": report_shipping,
    "viewer": report_viewer,
    "scene-files": report_scene_files,
    "maps": report_maps,
    "scaling": report_scaling,
}


def main() -> None:
    known = [*FIRST, *BESIDE_THE_PEER, *ALONE]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(known)}; all by default")
    sections = parser.parse_args().sections or known
    if unknown := set(sections) - set(known):
        parser.error(f"no such section: {', '.join(unknown)}")
    if not yardstick.names():
        sys.exit(f"the benchmarks need the yardstick, and {yardstick.CORPUS} has none; set TROMPE_CORPUS")

    print(f"trompe draws on {describe(device().adapter)}, with {os.cpu_count()} cores.")
    _run(FIRST, sections)
    if beside := [report for name, report in BESIDE_THE_PEER.items() if name in sections]:
        with RingPeer(yardstick.model_path(OAK)) as peer:
            print(f"The ring peer draws on {peer.adapter}.")
            for report in beside:
                report(peer)
    _run(ALONE, sections)


def _run(reports: Mapping[str, Callable[[], None]], sections: list[str]) -> None:
    for name, report in reports.items():
        if name in sections:
            report()


main()
