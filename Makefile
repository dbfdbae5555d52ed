# Every target sets up what it needs: the active conda environment, or else .venv.
PYTHON ?= python3
REPEATS ?= 30
GTZAN ?=
DATASETS ?=
AUTHORS_LSA ?=

MALR_MIRROR ?= $(abspath $(wildcard ../shared/data))
export MALR_MIRROR STRICT
# The tests start dozens of interpreters, each of which would compile the same files again.
unexport PYTHONDONTWRITEBYTECODE

ifneq ($(and $(CONDA_PREFIX),$(filter-out base,$(CONDA_DEFAULT_ENV))),)
  BIN := "$(CONDA_PREFIX)/bin"
  READY := build/conda-$(shell echo "$(CONDA_PREFIX)" | cksum | cut -d' ' -f1).ready
  # Conda keeps the packages that it installed. The numerical ones must have the pinned versions.
  INSTALL = grep -E '^(numpy|scipy|scikit-learn|pandas|librosa|soxr|snowballstemmer)==' \
    requirements.txt > build/numerical.txt && \
    $(PY) -m pip install -q -c build/numerical.txt -e ".[article,notebooks,site,test]"
else
  BIN := .venv/bin
  CHECK := $(PYTHON) tools/platforms.py
  READY := .venv/.ready
  INSTALL = $(PYTHON) -m venv .venv && $(PY) -m pip install -q -r requirements.txt -e .
endif

PY := $(BIN)/python
MALR := $(PY) -m malr_crowd
OPTIONS := --repeats $(REPEATS) $(if $(GTZAN),--gtzan "$(GTZAN)") $(if $(DATASETS),--datasets $(DATASETS)) \
  $(if $(AUTHORS_LSA),--authors-lsa "$(AUTHORS_LSA)")

.PHONY: help paper reproduce supplement test proofs pytest lint bench article html course lab clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "  make %-11s %s\n", $$1, $$2}' Makefile
	@echo "Options: REPEATS=2 (a quick look, in results/quick), GTZAN=stored (no download of the audio),"
	@echo "GTZAN=/a/folder (your copy of the audio), GTZAN=full (fail if it cannot be downloaded),"
	@echo "DATASETS=Iris (only its rows and panels), AUTHORS_LSA=/a/folder (the authors' text features),"
	@echo "STRICT=1 (missing data is a failure), MALR_OFFLINE=1, MALR_MIRROR=/a/folder, PYTHON=python3.12"

$(READY): requirements.txt pyproject.toml
	@$(CHECK)
	@echo "Installing the dependencies, which takes a minute or two"
	@mkdir -p build
	@$(INSTALL)
	@touch $@

# The paper's own Table 3 needs no audio, so the stored features serve unless GTZAN is given.
paper: $(READY) ## Recompute Tables 1-3, Figures 3-5 and the verdicts
	@$(PY) -m malr_utils.reproduce --gtzan stored $(OPTIONS) --only table1 table2 table3 simulation claims

reproduce: $(READY) ## Recompute all but the supplement, from GTZAN's audio too, and rerun the notebooks
ifeq ($(REPEATS),30)
	@$(PY) -m tools.regenerate $(OPTIONS)
else
	@$(MALR) reproduce $(OPTIONS) --only table1 table2 table3 simulation
endif

supplement: $(READY) ## Recompute what is slow: the omitted panels, the text recipes, the specifications, ten crowds
	@$(MALR) reproduce $(OPTIONS) --only supplement recipes robustness crowds crowd claims

test: pytest ## Run the unit tests, and check every notebook's outputs with nbval
proofs: pytest ## Run the slow checks: the site, the course, the exercises, the browser, the encoder

# `make test proofs` is one run of everything, so that no notebook runs twice.
CHOSEN := $(if $(filter test,$(MAKECMDGOALS)),not proof,lesson) $(if $(filter proofs,$(MAKECMDGOALS)),or proof)
pytest: $(READY)
	@$(MALR) fetch --brief || echo "Tests that need it will be skipped, or fail with STRICT=1."
	$(PY) -m pytest --nbval --nbval-current-env -q \
	  -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder -m "$(strip $(CHOSEN))"

lint: $(READY) ## Run ruff on all code and notebooks, and mypy and import-linter on the packages
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy
	$(BIN)/lint-imports --no-cache

bench: $(READY) ## Measure speed, accuracy and memory beside other libraries
	@$(PY) -m pip install -q --no-deps --upgrade --target build/peers -r benchmarks/peers.txt
	PYTHONPATH=build/peers $(PY) -m benchmarks $(ONLY)

article: $(READY) ## Typeset the replication report, in build/article.pdf
	@$(PY) -m tools.article build/article.pdf

html: $(READY) ## Render the notebooks as a site, in build/html
	@$(PY) -m tools.site build/html

course: $(READY) ## Write the students' folder (build/course) and nbgrader's (build/marking)
	@$(PY) -m tools.course build/course build/marking

lab: $(READY) ## Open the notebooks in JupyterLab
	$(PY) -m jupyterlab notebooks

clean: ## Remove caches and build output; keep downloads, results and .venv
	rm -rf build dist results/quick results/.staging-* notebooks/.staging-* data/features data/checkpoints
	rm -rf .pytest_cache .mypy_cache .ruff_cache .hypothesis
	find . -name .venv -prune -o -name __pycache__ -type d -prune -exec rm -rf {} +
