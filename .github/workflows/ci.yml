name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    # The stages install Debian's packages.
    container: rust:1.95-bookworm
    strategy:
      fail-fast: false
      matrix:
        stages: [lint test compatibility package, engines, corpus outside c, godot, web, firefox webkit, windows arm targets]
    steps:
      - uses: actions/checkout@v4
        with:
          # The compatibility stages read the latest release's commit.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: git config --global --add safe.directory "$PWD" && rustup component add clippy rustfmt
      - run: .ci/run ${{ matrix.stages }}

  desktop:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: .ci/run test
        shell: bash
