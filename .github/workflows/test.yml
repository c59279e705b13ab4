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
        system: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    env:
      # The expected text of the compile errors is this version's.
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install ${{ env.RUSTUP_TOOLCHAIN }} --profile minimal
      - name: Install LLVM on Windows
        if: runner.os == 'Windows'
        run: choco upgrade llvm --yes --no-progress
      - name: Install LLVM on macOS
        if: runner.os == 'macOS'
        run: brew install llvm
      - run: cargo run --package sycl-info
      - run: cargo xtask test
