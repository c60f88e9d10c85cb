name: tests
on: [push, pull_request]
permissions:
  contents: read
jobs:
  everything:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 40
    steps:
      - run: apt-get update && apt-get install -y git python3
      - uses: actions/checkout@v4
      - run: bash .ci/run
  base-install:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, ubuntu-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Windows'
        run: choco install --no-progress ffmpeg exiftool
      - if: runner.os == 'macOS'
        run: brew install ffmpeg exiftool
      - run: python scripts/test.py --base -q
