"""What stands in for the panel where Dear ImGui is not installed, or does not load."""

import wgpu

from trompe.app.viewer.controls import Event


class NoPanel:
    """It has `Panel`'s interface, takes no room, and is never due."""

    is_settled, is_due = True, False

    def __init__(self, size: tuple[int, int]) -> None:
        self.room_left = float(size[0])

    def toggle(self) -> None:
        pass

    def resize(self, physical_size: tuple[int, int], pixel_ratio: float) -> None:
        self.room_left = physical_size[0] / pixel_ratio

    def handle(self, event: Event) -> bool:
        return False

    def draw(self, encoder: wgpu.GPURenderPassEncoder) -> None:
        pass
