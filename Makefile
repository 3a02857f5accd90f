PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint wheel windows handover lowest bench constraints

demo: .venv/installed
	$(BIN)/landlang run scenarios/demo/demo.lus

# The workers fill every core, so more threads of BLAS would only wait for each other.
test: .venv/installed
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

# mypy checks for Windows, which lacks some calls. The tests cover Linux.
lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --platform win32
	$(BIN)/lint-imports
	$(BIN)/deptry landlang

# The wheel is built from the sdist, installed apart from the checkout and run from elsewhere.
wheel: .venv/installed
	$(BIN)/python .ci/try_wheel.py

# The same wheel on the Python for Windows, under Wine. This is too slow for CI.
windows: .venv/installed
	.ci/windows install
	.ci/windows demo
	.ci/windows test -q

# A run folder in real QGIS and LibreOffice, which take too long to install for CI.
# RESULTS=FOLDER tries the folder of any run that has a scenario.
handover: .venv/installed
	dpkg --status python3-qgis libreoffice-calc >/dev/null 2>&1 || (apt-get update -qq && \
	  apt-get install -y -qq --no-install-recommends python3-qgis qgis-providers libreoffice-calc)
	LANDLANG_HANDOVER="$(RESULTS)" $(BIN)/pytest -q tests/report/test_other_programs.py

# The demo and the tests, with the lowest version of each library that pyproject.toml allows.
lowest:
	$(PYTHON) .ci/try_lowest.py .venv-lowest

bench: .venv/installed
	$(BIN)/python -m benchmarks

constraints: .venv/installed
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

# pip compiles on one core, and compileall on all. Some libraries ship files that do not compile.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev]"
	$(BIN)/python -m compileall -qq -j 0 -x /tests/ .venv/lib || true
	$(BIN)/python -m compileall -q landlang
	touch $@
