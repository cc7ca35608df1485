"""Run the notebooks two at a time before Sphinx reads them, which it does one by one.

The outputs go into the execution cache. A notebook that fails is left out of it, so
MyST-NB runs that one itself and reports the error.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn, JupyterCacheAbstract
from jupyter_cache.executors.utils import single_nb_execution
from myst_nb.core.read import create_nb_reader
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from traitlets.config import Config

KERNEL_COUNT = 2
KERNEL_CONFIG = Config(KernelManager={"transport_encryption": "auto"})
logger = logging.getLogger(__name__)


def find_uncached_notebooks(
    env: BuildEnvironment, docnames: list[str], cache: JupyterCacheAbstract
) -> Iterator[CacheBundleIn]:
    for docname in docnames:
        path = Path(env.doc2path(docname))
        text = path.read_text()
        reader = create_nb_reader(str(path), env.myst_config, env.mystnb_config, text)
        if reader is not None:
            notebook = reader.read(text)
            try:
                cache.match_cache_notebook(notebook)
            except KeyError:
                yield CacheBundleIn(notebook, str(path))


def estimate_cost(page: CacheBundleIn) -> tuple[bool, int]:
    """Return a sort key: whether ``page`` trains a model, then the size of its code."""
    code = "".join(cell.source for cell in page.nb.cells if cell.cell_type == "code")
    return "gumbel_trick.experiments" in code, len(code)


def fill_cache(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    def execute_notebook(page: CacheBundleIn) -> bool:
        """Execute ``page`` in place, and return True if it succeeded."""
        logger.info("Running %s", Path(page.uri).name)
        directory, timeout = str(Path(page.uri).parent), app.config.nb_execution_timeout
        result = single_nb_execution(
            page.nb, directory, timeout, allow_errors=False, config=KERNEL_CONFIG
        )
        return not result.err

    if app.config.nb_execution_mode == "off":
        return
    # Torch's idle threads would spin on the core that the other kernel needs.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    cache = get_cache(app.config.nb_execution_cache_path)
    # Longest first, so that both kernels finish at about the same time.
    pages = sorted(
        find_uncached_notebooks(env, docnames, cache), key=estimate_cost, reverse=True
    )
    with ThreadPoolExecutor(KERNEL_COUNT) as pool:
        for page, succeeded in zip(
            pages, pool.map(execute_notebook, pages), strict=True
        ):
            if succeeded:
                cache.cache_notebook_bundle(page, check_validity=False, overwrite=True)


def setup(app: Sphinx) -> None:
    app.connect("env-before-read-docs", fill_cache)
