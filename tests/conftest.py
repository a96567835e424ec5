"""What holds for every test: its shaders must satisfy Tint, and in CI it may not skip for want of a tool."""

import os
import re

import pytest
from tint import HAS_TINT, complaints_about

from trompe.gpu import pipelines

# What no install could mend: other people's files, and the kind of adapter.
GOOD_REASON_TO_SKIP = re.compile("no corpus|adapter|hardware|real GPU")


@pytest.fixture(scope="session", autouse=True)
def every_assembled_shader_satisfies_tint():
    """Flags give too many variants to list, so this takes those that the tests draw with."""
    shaders, assemble = {}, pipelines.assemble

    def noted(path, flags):
        code = assemble(path, flags)
        shaders[code] = path
        return code

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipelines, "assemble", noted)
        yield
    if shaders and HAS_TINT and (complaints := complaints_about(shaders)):
        pytest.fail("\n".join(["Tint refuses shaders that these tests used:", *complaints]), pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _without_needless_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _without_needless_skip((yield))


def _without_needless_skip(report):
    if os.environ.get("TROMPE_REQUIRE_TOOLS") and report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        if not GOOD_REASON_TO_SKIP.search(reason):
            report.outcome, report.longrepr = "failed", f"{reason}; TROMPE_REQUIRE_TOOLS forbids this skip"
    return report
