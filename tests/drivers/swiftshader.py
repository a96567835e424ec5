"""A second Vulkan driver, which comes with Chromium."""

from pathlib import Path

import pytest

_MANIFEST = next(Path("/usr/lib").glob("chromium*/vk_swiftshader_icd.json"), None)

ONLY_SWIFTSHADER = {
    "TROMPE_ADAPTER": "swiftshader",
    "VK_DRIVER_FILES": str(_MANIFEST),
    "VK_ICD_FILENAMES": str(_MANIFEST),
}

needs_swiftshader = pytest.mark.skipif(_MANIFEST is None, reason="needs Chromium's SwiftShader")
