"""What a game ships: an export's memory, download and error in three.js, and how long loading blocks."""

from collections.abc import Iterator

import trompe as tp
from benchmarks import yardstick
from benchmarks.browser import Routes, open_page
from benchmarks.forests import OAK
from benchmarks.stage import Stage
from benchmarks.tables import print_table
from benchmarks.web import strips
from trompe.hosts.species import Species
from trompe.hosts.three.species_folder import species_files

INN = "quaternius_inn"
SMALL_BUDGET = "1.1MB"

# A message that is posted again as soon as it arrives waits only for other tasks.
LOAD = """
scatter?.removeFromParent();
scatter?.impostor.dispose();
renderer.getContext().finish();
performance.clearResourceTimings();
const { port1, port2 } = new MessageChannel();
const began = performance.now();
let [last, longest] = [began, 0];
const tick = () => { longest = Math.max(longest, performance.now() - last); last = performance.now() };
port1.onmessage = () => { tick(); port2.postMessage(0) };
port2.postMessage(0);
const impostor = await trompe.loadImpostor("impostor.glb", { renderer, compression });
tick();
port1.close();
scene.add((stage.scatter = new trompe.Scatter(impostor, { positions: [0, 0, 0] })));
const files = performance.getEntriesByType("resource");
const download = files.reduce((sum, file) => sum + file.decodedBodySize, 0);
return [impostor.byteLength / 1e6, download / 1e6, last - began, longest];
"""


def report_shipping() -> None:
    impostors = {
        "The oak": (OAK, yardstick.impostor(OAK)),
        "The inn": (INN, yardstick.impostor(INN)),
        f"The oak in {SMALL_BUDGET}": (
            OAK,
            tp.bake(yardstick.model(OAK), budget=SMALL_BUDGET, compression="bc7"),
        ),
    }
    header = ["Bake", "Compression", "GPU, MB", "download, MB", "load, ms", "longest block, ms"]
    routes: Routes = {}
    with open_page(routes) as page:
        stage = Stage(page, (1, 1), antialias=True)
        rows = ([title, *row] for title, each in impostors.items() for row in _rows(stage, routes, *each))
        print_table("Exports in three.js", [*header, *(f"FLIP {side}" for side in yardstick.SIDES)], rows)


def _rows(stage: Stage, routes: Routes, name: str, impostor: tp.Impostor) -> Iterator[list[str]]:
    routes |= {f"/{file}": data for file, data in species_files(Species(name, impostor)).items()}
    for compression in ("none", "bc7", "astc"):
        gpu, download, load, block = stage.run(LOAD, compression=compression)
        flips = (f"{yardstick.score(name, strip)['flip']:.3f}" for strip in strips(stage, name))
        yield [compression, f"{gpu:.2f}", f"{download:.2f}", f"{load:.0f}", f"{block:.0f}", *flips]
