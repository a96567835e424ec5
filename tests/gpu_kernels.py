"""Running a test's own WGSL, which may include the package's."""

from trompe.gpu.pipelines import Kernel


def kernel_of(source, folder):
    (path := folder / "kernel.wgsl").write_text(source)
    return Kernel(str(path))
