from trompe.render.painter import Painter


class DecalPainter(Painter): ...
