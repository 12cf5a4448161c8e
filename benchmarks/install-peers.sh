#!/bin/sh
# The peers get environments of their own: some are GPL, and napari brings another Qt.
set -eu

if [ ! .venv-peers/ready -nt benchmarks/peers.txt ]; then
    "${PYTHON:-python3}" -m venv .venv-peers
    .venv-peers/bin/python -m pip install -q uv
    .venv-peers/bin/uv pip install -q --compile-bytecode -p .venv-peers -r benchmarks/peers.txt
    # Its build imports NumPy without declaring it.
    .venv-peers/bin/python -m pip install -q --no-build-isolation --no-deps pyradiomics==3.0.1
    touch .venv-peers/ready
fi

# SAM is apart from the others, since PyTorch needs a newer setuptools than pyradiomics builds with.
if [ ! .venv-sam/ready -nt benchmarks/peers-sam.txt ]; then
    "${PYTHON:-python3}" -m venv .venv-sam
    .venv-sam/bin/python -m pip install -q --no-compile -r benchmarks/peers-sam.txt
    touch .venv-sam/ready
fi
