# shellcheck shell=bash
# What scripts/run and scripts/test both need of a fresh machine.

# need_package PROGRAM PACKAGE: installs the package with the system's own tool, unless the program is here.
need_package() {
  command -v "$1" >/dev/null || install_package "$2"
}

install_package() {
  local as_root=(env)
  [[ $EUID -eq 0 ]] || as_root=(sudo)
  echo "Installing $1, which is missing" >&2
  if command -v brew >/dev/null; then
    brew install "$1"
  elif command -v apt-get >/dev/null; then
    "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -y -qq "$1"
  elif command -v dnf >/dev/null; then
    "${as_root[@]}" dnf install -y "$1"
  elif command -v pacman >/dev/null; then
    "${as_root[@]}" pacman -S --noconfirm "$1"
  else
    echo "No known package manager was found. Install $1, then run this again." && exit 1
  fi >&2
}

need_rust() {
  PATH=$PATH:$HOME/.cargo/bin
  need_package cc gcc
  command -v cargo >/dev/null && return
  need_package rustup rustup
  echo "Installing Rust with rustup" >&2
  rustup default stable >&2
  PATH=$PATH:$(dirname "$(rustup which cargo)")
}
