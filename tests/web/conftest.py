import os
import sys
import tarfile

import pytest
from app.conftest import trompe  # noqa: F401 (the fixture)

from benchmarks.browser import THREE, open_page
from trompe.hosts.three import dependency
from web.tab import Tab

FAKE_NPM = """#!{python}
import shutil, sys
print(*sys.argv[1:], file=open({log!r}, "a"))
shutil.copy({archive!r}, ".")
"""


@pytest.fixture(scope="package")
def chromium():
    routes = {}
    with open_page(routes) as page:
        yield page, routes


@pytest.fixture(scope="package")
def tabs(chromium):
    """A tab for each release of three.js, opened when it is first asked for."""
    opened = {}

    def tab_for(release):
        if release not in opened:
            opened[release] = Tab(*chromium, THREE.with_name(release))
        return opened[release]

    return tab_for


@pytest.fixture
def tab(tabs, request):
    """On the pinned three.js, unless the test is marked `both_releases`. Any console message fails it."""
    tab = tabs(getattr(request, "param", "three"))
    tab.serve_its_release()
    yield tab
    assert tab.clear() == []


@pytest.fixture(scope="session")
def three_archive(tmp_path_factory):
    archive = tmp_path_factory.mktemp("registry") / f"three-{dependency.VERSION}.tgz"
    with tarfile.open(archive, "w:gz", compresslevel=1) as package:
        for name in dependency.FILES:
            package.add(THREE / name, f"package/{name}")
    return archive


@pytest.fixture
def npm(tmp_path, monkeypatch, three_archive):
    """An empty cache, and a script for npm that hands over the installed three.js and keeps npm.log."""
    script = tmp_path / "bin" / "npm"
    script.parent.mkdir()
    log = str(script.with_suffix(".log"))
    script.write_text(FAKE_NPM.format(python=sys.executable, log=log, archive=str(three_archive)))
    script.chmod(0o755)
    monkeypatch.setenv("PATH", os.fspath(script.parent))
    monkeypatch.setenv("TROMPE_CACHE", os.fspath(tmp_path / "cache"))
    return script
