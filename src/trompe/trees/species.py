"""The species, and `tree`, which grows one of them."""

from dataclasses import dataclass

import numpy as np

from trompe.arguments import one_of, whole_number
from trompe.models.model import Model
from trompe.trees import bark, sprays
from trompe.trees.domes import Dome
from trompe.trees.foliage import foliage_mesh, twig_cards
from trompe.trees.shade import shaded
from trompe.trees.spires import Spire
from trompe.trees.wood import wood_mesh


@dataclass(frozen=True)
class Species:
    form: Dome | Spire
    bark: bark.Bark
    spray: sprays.Spray


SPECIES = {
    "oak": Species(
        Dome(
            height=18, crown=(5.0, 5.9), taper=0.08, trunk_radius=0.36, lowest_fork=4.2, fork_angle=52,
            crookedness=0.085, clumps=70, clump=(1.25, 0.8), cards=30, card_size=1.4, droop=0.3,
        ),
        bark.OAK,
        sprays.OAK,
    ),
    "spruce": Species(
        Spire(height=24, spread=4.2, trunk_radius=0.24, lowest_bough=4.8),
        bark.SPRUCE,
        sprays.SPRUCE,
    ),
    "pine": Species(
        Dome(
            height=22, crown=(3.0, 4.2), taper=0.3, trunk_radius=0.23, lowest_fork=13.5, fork_angle=76,
            crookedness=0.06, clumps=42, clump=(0.95, 0.33), cards=34, card_size=0.95, droop=-0.35, stubs=9,
        ),
        bark.PINE,
        sprays.PINE,
    ),
    "birch": Species(
        Dome(
            height=18, crown=(2.5, 5.9), taper=0.35, trunk_radius=0.16, lowest_fork=4.0, fork_angle=38,
            crookedness=0.035, clumps=84, clump=(0.7, 0.85), cards=17, card_size=1.15, droop=1.9,
        ),
        bark.BIRCH,
        sprays.BIRCH,
    ),
    "bush": Species(
        Dome(
            height=2.35, crown=(1.1, 1.05), taper=0.1, trunk_radius=0.055, lowest_fork=0, fork_angle=18,
            crookedness=0.018, clumps=34, clump=(0.33, 0.25), cards=22, card_size=0.44, droop=0.1,
        ),
        bark.HAZEL,
        sprays.HAZEL,
    ),
}  # fmt: skip


def tree(name: str, *, seed: int = 0, leaves: bool = True) -> Model:
    """A full-grown tree, in metres. It stands at the origin, and its trunk goes on below, to meet a slope.

    name: "oak", "spruce", "pine", "birch" or "bush".
    seed: each gives another tree, and always the same one.
    leaves: False gives the same wood with bare twigs: a tree in winter, or a dead conifer.
    """
    name = one_of("tree", name, SPECIES)
    species, rng = SPECIES[name], np.random.default_rng(whole_number("seed", seed))
    limbs, cards = species.form.grow(rng)
    wood = wood_mesh(limbs, species.bark, rng)
    if not leaves:
        twigs = foliage_mesh(twig_cards(limbs, cards, rng), species.spray.bare_material, rng)
        return Model((wood, twigs), name=name)
    foliage = foliage_mesh(cards, species.spray.material, rng)
    return Model((shaded(wood, cards), shaded(foliage, cards)), name=name)
