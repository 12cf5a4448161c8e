PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test bench accuracy app pins system

run: .venv/ready system
	$(BIN)/mammoview demo

test: .venv/tools
	@sh packaging/system-packages.sh test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2

bench: .venv/tools
	@sh packaging/system-packages.sh bench
	PYTHON=$(PYTHON) sh benchmarks/install-peers.sh
	xvfb-run -a -s "-screen 0 2200x1500x24" $(BIN)/python -m benchmarks.speed $(ONLY)

accuracy: .venv/tools
	$(BIN)/python -m benchmarks.accuracy $(ONLY)

# It has an environment of its own, since PyInstaller would take in any test tool that a library can use.
app: .venv-app/ready
	@sh packaging/system-packages.sh app
	.venv-app/bin/python -m pip install -q -r packaging/requirements-build.txt
	.venv-app/bin/pyinstaller --noconfirm --log-level WARN packaging/mammoview.spec
	xvfb-run -a -s "-screen 0 1920x1200x24" .venv-app/bin/python -m benchmarks.desktop $(ONLY)

pins: .venv/ready
	$(BIN)/python -m pip install -q uv
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --extra dev --no-header --no-annotate pyproject.toml -o requirements.txt

system:
	@sh packaging/system-packages.sh run

.venv/ready .venv-app/ready: requirements.txt pyproject.toml
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'mammoview needs Python 3.11 or later')"
	@$(PYTHON) -c "import ensurepip" 2>/dev/null || sh packaging/system-packages.sh venv
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install -q -c requirements.txt -e .
	$(@D)/bin/python -m compileall -q mammoview
	touch $@

.venv/tools: .venv/ready
	$(BIN)/python -m pip install -q --no-compile -r requirements.txt
	touch $@
