"""Describing decals and weather, and exporting decals, work where there is no GPU."""

import subprocess
import sys


def test_no_gpu_code_is_imported():
    code = (
        "import sys\n"
        "from trompe import Decals, Rain, Snow, clip_decals, export_decals\n"
        "assert not [name for name in sys.modules if name.startswith(('wgpu', 'trompe.gpu'))]"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
