name: platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      UV_PYTHON: ${{ matrix.python }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python dev.py demo
      # Pyright checks only the branches for the system that it runs on.
      - run: python dev.py lint
      # The other tests use POSIX signals and tools, and have only been run on Linux.
      - if: runner.os != 'Linux'
        run: python dev.py uv run pytest tests/test_platform.py
      # Those of the real hosts skip here. `.ci/run` installs the hosts.
      - if: runner.os == 'Linux'
        run: python dev.py test
