#!/usr/bin/env bash
# Installs the last commit in clean environments outside the checkout, in every supported way, and
# runs the first tutorial in a browser in each. Needs uv, git and Chromium.
#   scripts/check_install.sh [PYTHON...]      by default 3.11 and 3.13
set -euo pipefail
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
git clone --quiet "$(git rev-parse --show-toplevel)" "$work/clone"
cd "$work"
uv build --quiet clone --out-dir dist
wheel=$(echo dist/*.whl) sdist=$(echo dist/*.tar.gz)

install() { # The name of an environment, its Python, and what to install from the clone's root.
  local name=$1 python=$2
  shift 2
  uv venv --quiet --python "$python" "$name"
  (cd clone && uv pip install --quiet --link-mode copy --python "../$name" playwright "$@")
}

tutorial() {
  echo "== $1"
  "$1/bin/python" clone/scripts/first_tutorial.py clone/notebooks/01_first_five_minutes.ipynb
  chmod -R u+w "$1" && rm -rf "$1"
}

for python in "${@:-3.11 3.13}"; do
  for version in $python; do
    install wheel "$version" "../$wheel[tutorials]" && tutorial wheel
    install sdist "$version" "../$sdist[tutorials]" && tutorial sdist
    install git "$version" "nbonline[tutorials] @ git+file://$work/clone" && tutorial git
  done
done
