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
      BINARY: target/${{ matrix.target }}/release/kimi-tmux
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
          cargo +stable build --release --locked --target "$TARGET"

      - name: Check that the tag is the version
        run: diff <("$BINARY" --version) <(echo "kimi-tmux ${GITHUB_REF_NAME#v}")

      - name: Check that it is static
        if: runner.os == 'Linux'
        run: file "$BINARY" | grep -E 'statically linked|static-pie linked'

      - name: Pack
        run: |
          name=kimi-tmux-$GITHUB_REF_NAME-$TARGET
          mkdir -p "$name/completions"
          cp "$BINARY" LICENSE "$name"
          "$BINARY" completions man >"$name/kimi-tmux.1"
          "$BINARY" completions bash >"$name/completions/kimi-tmux.bash"
          "$BINARY" completions zsh >"$name/completions/_kimi-tmux"
          "$BINARY" completions fish >"$name/completions/kimi-tmux.fish"
          COPYFILE_DISABLE=1 tar -czf "$name.tar.gz" "$name"

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: kimi-tmux-*.tar.gz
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
          sha256sum kimi-tmux-*.tar.gz >SHA256SUMS
          flags=(--verify-tag --generate-notes)
          [[ $GITHUB_REF_NAME != *-* ]] || flags+=(--prerelease)
          gh release create "$GITHUB_REF_NAME" "${flags[@]}" kimi-tmux-*.tar.gz SHA256SUMS
