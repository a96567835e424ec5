"""The panel's section for an impostor: its maps, with the view that is nearest the camera marked."""

import numpy as np
from imgui_bundle import imgui
from PIL import Image
from wgpu.utils.imgui import ImguiWgpuBackend

from trompe.app.viewer.controls import picture_height, target_distance, zoom
from trompe.app.viewer.panel.gui import note, section, table
from trompe.app.viewer.state import BACKDROP
from trompe.gpu.textures import upload_texture
from trompe.impostors.impostor import Impostor
from trompe.scene.camera import Camera

# The longer side of a map as it is shown, in texels. Dear ImGui has no mips, so the panel gets a small copy.
_THUMBNAIL_SIDE, _LARGE_SIDE = 512, 4096
_TALLEST_THUMBNAIL = 260.0
_TOOLTIP_SIDE = 256.0


class AtlasViewer:
    def __init__(self, impostor: Impostor, backend: ImguiWgpuBackend) -> None:
        self._impostor, self._backend = impostor, backend
        self._textures: dict[tuple[str, int], imgui.ImTextureRef] = {}
        self._map, self._is_enlarged = "albedo", False
        self._atlas_size = np.array(impostor.cells.atlas_size, float)

    def section(self, camera: Camera, pixels_high: int) -> None:
        impostor = self._impostor
        towards_eye = camera.position - impostor.centre if camera.height is None else camera.axes[2]
        nearest = int(np.argmax(impostor.grid.axes[:, 2] @ towards_eye))
        if section("Atlas"):
            self._tabs()
            room = imgui.get_content_region_avail().x, _TALLEST_THUMBNAIL
            self._picture(_THUMBNAIL_SIDE, room, nearest)
            self._is_enlarged ^= imgui.is_item_clicked()
            width, height = impostor.resolution
            clips = [(clip.name, f"{clip.count} poses") for clip in impostor.clips]
            table([(impostor.layout, f"{impostor.views} views of {width} x {height}"), *clips])
            note("Point at a view, or click to enlarge.")
            if impostor.switch_size and imgui.button(f"zoom to its intended {impostor.switch_size:.0f} px"):
                pixels = 2 * impostor.radius * pixels_high / picture_height(camera, target_distance(camera))
                zoom(camera, impostor.switch_size / pixels)
        if self._is_enlarged:
            self._large_window(nearest)

    def _tabs(self) -> None:
        if imgui.begin_tab_bar("maps"):
            for name in self._impostor.maps:
                if imgui.begin_tab_item_simple(name):
                    self._map = name
                    imgui.end_tab_item()
            imgui.end_tab_bar()

    def _large_window(self, nearest: int) -> None:
        display = imgui.get_io().display_size
        size = self._fitted((imgui.get_window_pos().x - 60, display.y - 80))
        imgui.set_next_window_pos((20, 20), imgui.Cond_.appearing)
        imgui.set_next_window_size((size.x + 20, size.y + 42), imgui.Cond_.appearing)
        is_unfolded, is_open = imgui.begin(f"{self._map}###atlas", True)
        if is_unfolded:
            room = imgui.get_content_region_avail()
            self._picture(_LARGE_SIDE, (room.x, room.y), nearest)
        imgui.end()
        self._is_enlarged = bool(is_open)

    def _picture(self, side: int, room: tuple[float, float], nearest: int) -> None:
        cells, size = self._impostor.cells, self._fitted(room)
        imgui.image(self._texture(side), size)
        corner, scale = np.array([*imgui.get_item_rect_min()]), size.x / self._atlas_size[0]
        low = corner + scale * np.array(cells.corners(nearest))
        mark = imgui.get_color_u32((1, 0.85, 0.1, 1))
        imgui.get_window_draw_list().add_rect(tuple(low), tuple(low + scale * np.array(cells.size)), mark)
        if imgui.is_item_hovered():
            column, row = (np.array([*imgui.get_mouse_pos()]) - corner) / scale // cells.size
            if (view := int(row * cells.columns + column)) < cells.count:
                self._tooltip(view)

    def _tooltip(self, view: int) -> None:
        cells = self._impostor.cells
        low, size = np.array(cells.corners(view)), np.array(cells.size)
        pose, index = divmod(view, self._impostor.views)
        if imgui.begin_tooltip():
            imgui.text_unformatted(f"view {index}, pose {pose}" if self._impostor.clips else f"view {view}")
            span = tuple(low / self._atlas_size), tuple((low + size) / self._atlas_size)
            imgui.image(self._texture(_LARGE_SIDE), tuple(size * _TOOLTIP_SIDE / size.max()), *span)
            imgui.end_tooltip()

    def _fitted(self, room: tuple[float, float]) -> imgui.ImVec2:
        return imgui.ImVec2(*self._atlas_size * (np.maximum(room, 1) / self._atlas_size).min())

    def _texture(self, side: int) -> imgui.ImTextureRef:
        if (self._map, side) not in self._textures:
            picture = map_picture(self._impostor, self._map)
            picture.thumbnail((side, side))
            view = upload_texture(np.asarray(picture.convert("RGBA")), "rgba8unorm").create_view()
            self._textures[self._map, side] = self._backend.register_texture(view)
        return self._textures[self._map, side]


def map_picture(impostor: Impostor, name: str) -> Image.Image:
    """A map's colours where the model covers it. Only the albedo's alpha is coverage."""
    size = impostor.cells.atlas_size
    colors = Image.fromarray(impostor.maps[name][..., :3]).resize(size)
    coverage = Image.fromarray(impostor.maps["albedo"][..., 3])
    return Image.composite(colors, Image.new("RGB", size, BACKDROP), coverage)
