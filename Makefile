PYTHON ?= python3
PORT ?= 8000
WORKERS ?= 2
VENV = .venv
BIN = $(VENV)/bin
INSTALL_STAMP = $(VENV)/.installed
PYTEST = OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses $(WORKERS)
BINDER_ENV = _build/binder
BENCHMARKS = sampler accuracy toolkit distributions language permutations \
	figures exercises training book

.PHONY: serve book test test-quick lint translations lab bench binder clean

serve: book
	$(BIN)/python -m http.server $(PORT) --bind 127.0.0.1 --directory _build/html

book: $(INSTALL_STAMP)
	$(BIN)/jupyter-book build . --warningiserror

test: book
	BOOK_SITE=_build/html $(PYTEST)

test-quick: $(INSTALL_STAMP)
	$(PYTEST) -m "not slow" tests/test_*.py tests/internals tests/distributions

lint: $(INSTALL_STAMP)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy --strict
	npx --yes @biomejs/biome@2.6.13 check --error-on-warnings

translations: $(INSTALL_STAMP)
	PYTHONPATH=book/_ext $(BIN)/python -m book_editions.catalogs

# Write the pages into notebooks/, which git ignores, and open them.
# The settings stay in the environment, not in ~/.jupyter.
lab: export JUPYTER_CONFIG_DIR = $(abspath $(VENV))/etc/jupyter
lab: $(INSTALL_STAMP)
	PYTHONPATH=book/_ext $(BIN)/python -m book_notebooks.lab_notebooks
	$(BIN)/jupyter-lab notebooks/index.ipynb

bench:
	$(MAKE) --jobs 1 $(addprefix bench-,$(BENCHMARKS))

bench-%: benchmarks/%.py $(INSTALL_STAMP)
	$(BIN)/python -m benchmarks.$*

bench-exercises: book

bench-permutations: $(VENV)/.bench-installed

$(VENV)/.bench-installed: $(INSTALL_STAMP)
	$(BIN)/python -m pip install --editable ".[bench]"
	touch $@

# Create Binder's environment with micromamba, and run the chapters and JupyterLab in it.
binder: export JUPYTER_CONFIG_DIR = $(abspath $(BINDER_ENV))/etc/jupyter
binder: export MAMBA_EXE = micromamba
binder: $(INSTALL_STAMP) $(BINDER_ENV)/.created
	micromamba run --prefix "$(abspath $(BINDER_ENV))" binder/postBuild
	JUPYTER_PATH="$(BINDER_ENV)/share/jupyter" $(BIN)/python -m benchmarks.book chapters
	LAB_PYTHON="$(BINDER_ENV)/bin/python" $(BIN)/python -m pytest tests/browser/test_jupyterlab.py

clean:
	rm -rf _build

$(INSTALL_STAMP): pyproject.toml requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --no-compile --requirement requirements.txt
	touch $@

$(BINDER_ENV)/.created: binder/environment.yml
	micromamba create --yes --prefix "$(abspath $(BINDER_ENV))" --file $<
	touch $@
