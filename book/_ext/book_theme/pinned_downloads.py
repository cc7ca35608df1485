"""Download a file with a package manager, verify its checksum, and cache it."""

import hashlib
import subprocess
import tempfile
from pathlib import Path

from sphinx.errors import ExtensionError


def download_file(command: list[str], path: Path, sha256: str) -> Path:
    """Unless `path` exists, run `command` to download it and verify its checksum."""
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as directory:
        result = subprocess.run(command, cwd=directory, capture_output=True, text=True)
        if result.returncode:
            raise ExtensionError(f"could not download {path.name}:\n{result.stderr}")
        download = Path(directory) / path.name
        digest = hashlib.sha256(download.read_bytes()).hexdigest()
        if digest != sha256:
            raise ExtensionError(f"{path.name} has SHA-256 {digest}, expected {sha256}")
        return download.rename(path)
