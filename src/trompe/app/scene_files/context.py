"""What the sections of one scene file share."""

from dataclasses import dataclass, field
from pathlib import Path

from trompe.app.scene_files.assets import Assets
from trompe.app.scene_files.document import Section
from trompe.geometry.arrays import Floats, Ints
from trompe.models.gis.map_frames import MapFrame
from trompe.models.terrain import Terrain
from trompe.scene.actor import Actor
from trompe.scene.drawable import Drawable
from trompe.spelling import quoted, suggestion

# From tables and densities together. Each takes some 300 bytes while it is being placed.
MAX_ITEMS = 20_000_000


@dataclass(frozen=True, eq=False)
class Part:
    """A drawable, and where in the scene file it came from. A scatter is one part for each species.

    rows: for each of its items, the row of `table`.
    """

    drawable: Drawable
    section: Section = field(repr=False)
    model: Path | None = None
    species: str | None = None
    table: Path | None = None
    rows: Ints | None = field(default=None, repr=False)

    @property
    def kind(self) -> str:
        return str(self.section.keys[0])

    @property
    def name(self) -> str | None:
        return self.section.text("name")


@dataclass(eq=False)
class LoadContext:
    """`actors` are those that other sections may name. `table_bounds` are (2, 3), for each table so far.

    frame: where the world lies on the Earth; None until something has said.
    middle: with no terrain, the x and z of the first map data.
    """

    assets: Assets
    notes: list[str]
    terrain: Terrain | None = None
    frame: MapFrame | None = None
    middle: Floats | None = None
    actors: dict[str, Actor] = field(default_factory=dict)
    item_count: int = 0
    table_bounds: list[Floats] = field(default_factory=list)

    def count_items(self, section: Section, key: str, count: int) -> None:
        self.item_count += count
        if self.item_count > MAX_ITEMS:
            raise section.error(
                key,
                f"{key} brings the scene to {self.item_count:,} items, past the limit of {MAX_ITEMS:,}; "
                + ("lower it: it is per square metre" if key == "density" else "place fewer"),
            )

    def actor(self, section: Section, key: str, name: object) -> Actor:
        if not isinstance(name, str) or name not in self.actors:
            way_out = suggestion(str(name), self.actors) if self.actors else "give a [[model]] that name"
            raise section.error(key, f"no model before this is named {quoted(name)}; {way_out}")
        return self.actors[name]
