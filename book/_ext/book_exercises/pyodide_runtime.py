"""Download pinned releases of Pyodide and NumPy with npm and pip, and cache them."""

import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

from book_theme.pinned_downloads import download_file

PYODIDE_VERSION = "314.0.8"
NUMPY_VERSION = "2.6.0"
# The wheel must match the Python version and the ABI of that Pyodide release.
PYTHON_TAG = "314"
PLATFORM_TAG = "pyemscripten_2026_0_wasm32"

RUNTIME_NAME = f"pyodide-{PYODIDE_VERSION}"
TARBALL_NAME = f"{RUNTIME_NAME}.tgz"
WHEEL_NAME = f"numpy-{NUMPY_VERSION}-cp{PYTHON_TAG}-cp{PYTHON_TAG}-{PLATFORM_TAG}.whl"
SHA256 = {
    TARBALL_NAME: "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
    WHEEL_NAME: "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
}
PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
)


def install_runtime(npm: str, cache_directory: Path, output_directory: Path) -> None:
    """Write the files that a browser loads, and NumPy's licence."""
    npm_command = [npm, "pack", "--ignore-scripts", f"pyodide@{PYODIDE_VERSION}"]
    pip_command = [
        *(sys.executable, "-m", "pip", "download", f"numpy=={NUMPY_VERSION}"),
        *("--no-deps", "--only-binary=:all:"),
        *(f"--platform={PLATFORM_TAG}", f"--python-version={PYTHON_TAG}"),
    ]
    tarball = download_file(
        npm_command, cache_directory / TARBALL_NAME, SHA256[TARBALL_NAME]
    )
    wheel = download_file(pip_command, cache_directory / WHEEL_NAME, SHA256[WHEEL_NAME])

    (output_directory / "licenses").mkdir(parents=True, exist_ok=True)
    with tarfile.open(tarball) as archive:
        for name in PYODIDE_FILES:
            member = archive.getmember(f"package/{name}").replace(name=name)
            archive.extract(member, output_directory, filter="data")
    shutil.copy(wheel, output_directory)
    with zipfile.ZipFile(wheel) as archive:
        text = archive.read(f"numpy-{NUMPY_VERSION}.dist-info/licenses/LICENSE.txt")
    (output_directory / "licenses" / "numpy.txt").write_bytes(text)
