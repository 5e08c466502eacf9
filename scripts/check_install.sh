#!/usr/bin/env bash
# Installs the last commit in clean environments outside the checkout, in every supported way, and
# runs the first tutorial in a browser in each. Needs uv, git and Chromium.
#   scripts/check_install.sh [PYTHON...]      by default 3.11 and 3.13
set -euo pipefail
[ $# -gt 0 ] || set -- 3.11 3.13
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
git clone --quiet "$(git rev-parse --show-toplevel)" "$work/clone"
cd "$work"
uv build --quiet clone --out-dir dist

install() { # A Python, and what to install from the clone's root.
  echo "== $*"
  rm -rf env
  uv venv --quiet --python "$1" env
  shift
  (cd clone && uv pip install --quiet --link-mode copy --python ../env playwright "$@")
}

tutorial() { "$@" env/bin/python clone/scripts/first_tutorial.py; }

wheel="../$(echo dist/*.whl)[tutorials]"
for python; do
  install "$python" "$wheel"
  tutorial
  install "$python" "../$(echo dist/*.tar.gz)[tutorials]"
  tutorial
  install "$python" "nbonline[tutorials] @ git+file://$work/clone"
  tutorial
done

install "$1" "$wheel"
echo "   read-only"
chmod -R a-w env
# Root may write anywhere, unless it gives that up.
[ "$(id -u)" = 0 ] && as_user=(setpriv --bounding-set -dac_override) || as_user=()
XDG_CACHE_HOME=$work/cache tutorial "${as_user[@]}"
[ -z "$(find env -name '*.nbi')" ] && [ -n "$(find cache -name '*.nbi')" ] || exit 1
chmod -R u+w env

install "$(cut -d- -f2 clone/binder/runtime.txt)" -r binder/requirements.txt
(cd clone && PATH=$work/env/bin:$PATH binder/postBuild)
tutorial
