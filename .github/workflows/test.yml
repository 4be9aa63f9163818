name: test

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
        runner: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - run: rustup toolchain install stable --profile minimal --component clippy,rustfmt --no-self-update

      - run: scripts/test
        env:
          RUSTUP_TOOLCHAIN: stable
