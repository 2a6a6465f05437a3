# Builds the archive of each platform on V8. For a tag, it publishes them with install.sh.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  TAP_ENGINE: v8
  REPOSITORY: ${{ github.server_url }}/${{ github.repository }}

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # A binary needs the C library that it was built with, or a later one. So Linux builds in a container with an old one.
        include:
          - { os: ubuntu-24.04, container: "almalinux:8", glibc: "2.28" }
          - { os: ubuntu-24.04-arm, container: "almalinux:8", glibc: "2.28" }
          - { os: macos-15-intel }
          - { os: macos-15 }
          - { os: windows-2022 }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - name: Install the container's tools
        if: matrix.container
        run: dnf install -y binutils diffutils findutils gcc gcc-c++ git gzip make python3 tar
      - uses: actions/checkout@v4
      - name: Build the archive
        env:
          GLIBC: ${{ matrix.glibc }}
        run: |
          scripts/release --out dist --url "$REPOSITORY/releases/download/$GITHUB_REF_NAME" --repository "$REPOSITORY.git" \
            --contact "$REPOSITORY" --glibc "$GLIBC"
      - name: Install it, and run the demo
        run: |
          TAP_INSTALL_DIR="$PWD/trial/bin" sh install.sh --from dist --no-run
          trial/bin/tap demo
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: parts
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes \
            parts/*/*.tar.gz parts/*/*.sha256 parts/ubuntu-24.04/install.sh
