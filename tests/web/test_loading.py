"""Loading baked files and exports in Chromium: what reaches the GPU, and which files it takes."""

import io
from functools import cache

import numpy as np
import pytest
from figures import baked_walker
from pictures import difference
from PIL import Image
from shapes import baked, panel, tree

import trompe as tp
from trompe.hosts.species import Species
from trompe.hosts.three.species_folder import species_files
from trompe.impostors.cells import COMPRESSIONS
from trompe.impostors.impostor import encode_impostor
from trompe.impostors.shipping.mips import make_mips
from web.tab import both_releases, camera_options, seen
from web.test_refusals import REFUSAL

# A renderer as the loader sees it, on a device of this name and with these extensions.
OTHER_DEVICE = """
const gl = {
  RENDERER: "name",
  isContextLost: () => false,
  fenceSync: () => null,
  getSupportedExtensions: () => extensions,
  getParameter: (key) => (key === "name" ? name : maxSide),
};
const other = { isWebGLRenderer: true, getContext: () => gl };
"""
BC7, ASTC = "EXT_texture_compression_bptc", "WEBGL_compressed_texture_astc"


@cache
def glowing_tree():
    """It has every map that three.js reads. Its coarsest levels are not whole blocks."""
    model = tp.Model.merged([tree(), panel(0.5, roughness=0.3, emissive=(0.2, 0.5, 0.1))])
    return baked(model, views=25, resolution=(40, 56))


@cache
def exported(make=glowing_tree):
    return {f"/oak/{name}": data for name, data in species_files(Species("oak", make())).items()}


@pytest.fixture
def stage(tab):
    tab.routes |= exported() | {"/baked.glb": encode_impostor(glowing_tree())}
    return tab.stage(view=camera_options((3, 4, 9)))


def picture_of(stage, url, side=64, **options):
    stage.run(
        """scatter?.removeFromParent();
        renderer.setSize(side, side, false);
        const impostor = await trompe.loadImpostor(url, options);
        scene.add((stage.scatter = new trompe.Scatter(impostor, { positions: [0, 0, 0] })));""",
        url=url,
        side=side,
        options=options,
    )
    return seen(stage)


def levels_of(stage, url, name):
    script = """const { uniforms } = await trompe.loadImpostor(url, { compression: "none" });
        return uniforms[`${name}Atlas`].mipmaps.map(({ data }) => data.join(" "));"""
    return [np.array(text.split(), int) for text in stage.run(script, url=url, name=name)]


@both_releases
@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_compressed_it_looks_the_same_in_a_quarter_of_the_memory(stage, compression):
    for side in (64, 8):
        plain = picture_of(stage, "baked.glb", side)
        assert stage.run("return scatter.impostor.byteLength") == glowing_tree().nbytes
        packed = picture_of(stage, "oak/impostor.glb", side, compression=compression)
        assert 0 < difference(packed, plain) < 0.03
    assert stage.run("return scatter.impostor.byteLength") == glowing_tree().compressed_nbytes


def test_the_runtime_makes_the_same_mips_as_an_export_holds(stage):
    for name, levels in make_mips(glowing_tree()).items():
        for theirs, ours in zip(levels_of(stage, "baked.glb", name), levels, strict=True):
            assert np.abs(theirs - ours.ravel()).max() <= 1


def test_an_export_measures_its_maps_as_the_runtime_does(stage):
    plain, packed = stage.run(
        """return Promise.all(["none", "astc"].map(async (compression) => {
          const impostor = await trompe.loadImpostor("oak/impostor.glb", { compression });
          const { area, defines, uniforms, hits } = impostor;
          return { area, defines, material: uniforms.species.material, hits: hits.data.join(" ") };
        }));"""
    )
    assert packed["defines"] == plain["defines"]
    assert packed["defines"]["EVEN_MATERIAL"]
    assert packed["material"] == pytest.approx(plain["material"], abs=0.001)
    assert packed["area"] == pytest.approx(plain["area"], rel=0.01)
    assert np.abs(np.array(packed["hits"].split(), int) - np.array(plain["hits"].split(), int)).max() <= 9


def test_a_png_is_read_exactly_whichever_filters_it_has(tab, stage):
    width, height = glowing_tree().cells.atlas_size
    y, x = np.ogrid[:height, :width]
    noise = np.random.default_rng(0).integers(8, size=(height, width, 4))
    texels = (noise * (y % 64 < 32)[..., None] + (x * y // 40 + 3 * x * (y % 3 == 0))[..., None]).astype(
        np.uint8
    )
    for name, pixels in {"normal": texels, "albedo": np.full_like(texels, 255)}.items():
        Image.fromarray(pixels).save(file := io.BytesIO(), "PNG", optimize=True)
        tab.routes[f"/oak/{name}.png"] = file.getvalue()
    np.testing.assert_array_equal(
        levels_of(stage, "oak/impostor.glb", "normal")[0][3::4], texels[..., 3].ravel()
    )


@pytest.mark.parametrize(
    ("name", "extensions", "taken"),
    [
        ("Radeon", [ASTC, BC7], "bc7.ktx2"),
        ("Apple GPU", [ASTC], "astc.ktx2"),
        ("An old Mali", [], "png"),
        ("llvmpipe", [BC7, ASTC], "astc.ktx2"),
        ("Microsoft Basic Render Driver", [BC7], "png"),
    ],
)
def test_each_device_downloads_only_what_suits_it(tab, stage, name, extensions, taken):
    needed = ("impostor.glb", taken, *(["hits.ktx2"] if taken != "png" else []))
    for path, data in exported().items():
        del tab.routes[path]
        if path.endswith(needed):
            tab.routes[f"{path}?v=a/2"] = data
    script = "return (await trompe.loadImpostor('oak/impostor.glb?v=a/2', { renderer: other })).compression"
    compression = stage.run(OTHER_DEVICE + script, name=name, extensions=extensions, maxSide=4096)
    assert compression == {"png": "none"}.get(taken, taken.split(".")[0])


def test_given_a_renderer_it_uploads_while_it_loads(stage):
    script = """const before = renderer.info.memory.textures;
        const impostor = await trompe.loadImpostor("oak/impostor.glb", { renderer });
        const loaded = renderer.info.memory.textures;
        impostor.dispose();
        return [loaded - before, renderer.info.memory.textures - before];"""
    assert stage.run(script) == [len(glowing_tree().maps) + 1, 0]


def test_it_loads_where_an_offscreen_canvas_has_no_webgl(stage):
    """As in Safari before 17. A new copy of the module has not yet asked the device."""
    script = """const real = OffscreenCanvas.prototype.getContext;
        OffscreenCanvas.prototype.getContext = () => null;
        const code = await (await fetch("trompe.js")).blob();
        const { loadImpostor } = await import(URL.createObjectURL(code));
        const loads = urls.map(async (url) => (await loadImpostor(url)).compression);
        return Promise.all(loads).finally(() => { OffscreenCanvas.prototype.getContext = real });"""
    plain, packed = stage.run(script, urls=["baked.glb", "oak/impostor.glb"])
    assert (plain, packed in COMPRESSIONS) == ("none", True)


def test_loading_gives_the_page_a_turn_every_few_rows(stage):
    """On a clock that takes a millisecond each time that it is read."""
    total, longest = stage.run(
        """const data = await stage.loadBytes("baked.glb");
        const { port1, port2 } = new MessageChannel();
        const began = performance.now();
        let [now, last, longest] = [began, began, 0];
        performance.now = () => ++now;
        port1.onmessage = () => { longest = Math.max(longest, now - last); last = now; port2.postMessage(0) };
        port2.postMessage(0);
        await trompe.parseImpostor(data).finally(() => { port1.close(); delete performance.now });
        return [now - began, Math.max(longest, now - last)];"""
    )
    assert total > 1000
    assert longest < 50


@pytest.mark.parametrize("compression", ["none", "astc"])
def test_an_export_carries_every_pose(tab, compression):
    walker = baked_walker()
    tab.routes |= exported(baked_walker)
    cells, clips, frames, size = tab.stage().run(
        """const { file, byteLength } = await trompe.loadImpostor("oak/impostor.glb", { compression });
        return [file.cells, file.clips, [...file.frames], byteLength];""",
        compression=compression,
    )
    assert cells == walker.views * walker.poses > walker.views
    assert [(clip["name"], clip["count"]) for clip in clips] == [(c.name, c.count) for c in walker.clips]
    np.testing.assert_allclose(frames, walker.frames.ravel(), rtol=1e-6)
    assert size == (walker.nbytes if compression == "none" else walker.compressed_nbytes)


def test_what_is_wrong_with_an_export_is_named(tab, stage):
    def refusal(statement, **values):
        return stage.run(OTHER_DEVICE + REFUSAL % f"await {statement}", name="", extensions=[], **values)

    load = "trompe.loadImpostor('oak/impostor.glb', { %s })"
    assert "past this device's 128 a side" in refusal(load % "renderer: other", maxSide=128)
    assert "this device has no bc7" in refusal(load % "renderer: other, compression: 'bc7'", maxSide=4096)
    assert 'must be "bc7", "astc" or "none"' in refusal(load % "compression: 'etc'")
    assert "must be a WebGLRenderer" in refusal(load % "renderer: scene")
    assert "a baked file has no bc7" in refusal("trompe.loadImpostor('baked.glb', { compression: 'bc7' })")
    assert "use loadImpostor" in refusal("trompe.parseImpostor(await stage.loadBytes('oak/impostor.glb'))")

    whole = exported()
    for data, words in [
        (b"<!doctype html>", "oak/normal.bc7.ktx2: cannot load it: the server sent a web page"),
        (whole["/oak/normal.astc.ktx2"], "not a KTX2 file as `trompe export` writes"),
        (whole["/oak/material.bc7.ktx2"], "where its cells need"),
        (whole["/oak/normal.bc7.ktx2"][:-9], "cut short"),
        (whole["/oak/normal.bc7.ktx2"][:-90] + bytes(90), "damaged"),
    ]:
        tab.routes["/oak/normal.bc7.ktx2"] = data
        assert words in refusal(load % "compression: 'bc7'")


def test_an_abort_stays_an_abort(stage):
    script = """const controller = new AbortController();
        const real = fetch;
        window.fetch = (url, request) => (url.endsWith("png") && controller.abort(), real(url, request));
        const { signal } = controller;
        const loading = trompe.loadImpostor("oak/impostor.glb", { compression: "none", signal });
        return loading.catch((error) => error.name).finally(() => { window.fetch = real });"""
    assert stage.run(script) == "AbortError"
