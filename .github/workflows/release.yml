name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    # Each on its own architecture, since the binary writes its man page and completions.
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Install a C compiler for musl, which SQLite needs
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq && sudo apt-get install -y -qq musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"

      - name: Build the wheel and the archive
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
          pipx install maturin==1.16.0
          RUSTUP_TOOLCHAIN=stable scripts/dist dist "$TARGET"

      - name: Check that the wheel installs, and that the tag is its version
        run: |
          pipx install dist/*.whl
          diff <(kimi-tmux --version) <(echo "kimi-tmux ${GITHUB_REF_NAME#v}")

      - name: Check that it is static
        if: runner.os == 'Linux'
        run: file "target/$TARGET/release/kimi-tmux" | grep -E 'statically linked|static-pie linked'

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true

      - name: Publish, with checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum kimi* >SHA256SUMS
          flags=(--verify-tag --generate-notes)
          [[ $GITHUB_REF_NAME != *-* ]] || flags+=(--prerelease)
          gh release create "$GITHUB_REF_NAME" "${flags[@]}" kimi* SHA256SUMS
