"""Run the notebooks again when anything in ``src`` changes.

The execution cache knows only a notebook's cells, so each state of ``src`` gets a
cache of its own.
"""

import hashlib
import shutil
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config


def hash_directory(directory: Path) -> str:
    """Hash the name and contents of each source file under ``directory``."""
    digest = hashlib.sha256()
    for path in sorted(directory.rglob("[!.]*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.relative_to(directory).as_posix().encode())
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]


def select_cache(app: Sphinx, config: Config) -> None:
    cache_root = Path(app.outdir).parent / ".jupyter_cache"
    cache_path = cache_root / hash_directory(Path(app.srcdir) / "src")
    if cache_root.exists() and not cache_path.exists():
        shutil.rmtree(cache_root)
    cache_path.mkdir(parents=True, exist_ok=True)
    # A new value of this setting also makes Sphinx read every page again.
    config.nb_execution_cache_path = str(cache_path)


def setup(app: Sphinx) -> None:
    app.connect("config-inited", select_cache)
