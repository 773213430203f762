name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  build:
    strategy:
      matrix:
        include:
          - { system: ubuntu-latest, platform: linux-x86_64, targets: x86_64-unknown-linux-gnu }
          - { system: ubuntu-latest, platform: linux-aarch64, targets: aarch64-unknown-linux-gnu }
          - { system: ubuntu-latest, platform: windows-x86_64, targets: x86_64-pc-windows-gnu }
          - { system: ubuntu-latest, platform: android-aarch64, targets: aarch64-linux-android }
          - { system: ubuntu-latest, platform: android-x86_64, targets: x86_64-linux-android }
          - { system: windows-latest, platform: windows-x86_64-msvc, targets: x86_64-pc-windows-msvc }
          - { system: macos-latest, platform: macos, targets: aarch64-apple-darwin x86_64-apple-darwin }
          - { system: macos-latest, platform: ios, targets: aarch64-apple-ios }
    runs-on: ${{ matrix.system }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup default 1.95 && rustup target add ${{ matrix.targets }} && pip install -r release/requirements.txt
      - if: matrix.platform == 'windows-x86_64'
        run: sudo apt-get update && sudo apt-get install -y gcc-mingw-w64-x86-64-win32
      - run: python release/build.py "$RUNNER_TEMP/work" built ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: built/${{ matrix.platform }}

  attach:
    needs: [check, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      VASTMAP_BUILT: ${{ github.workspace }}/built
      VASTMAP_DIST: ${{ github.workspace }}/dist
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/download-artifact@v4
        with:
          path: built
      - run: rustup default 1.95 && .ci/run pack
      - run: gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
