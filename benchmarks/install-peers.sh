#!/bin/sh
# The peers get an environment of their own: some are GPL, and napari brings another Qt.
set -eu
[ .venv-peers/ready -nt benchmarks/peers.txt ] && exit 0
"${PYTHON:-python3}" -m venv .venv-peers
.venv-peers/bin/python -m pip install -q uv
.venv-peers/bin/uv pip install -q --compile-bytecode -p .venv-peers -r benchmarks/peers.txt
# Its build imports NumPy without declaring it.
.venv-peers/bin/python -m pip install -q --no-build-isolation --no-deps pyradiomics==3.0.1
touch .venv-peers/ready
