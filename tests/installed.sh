#!/bin/sh
# Installs ppdm outside the checkout, from a wheel and from a git URL, and runs the demo on each.
# Usage: tests/installed.sh [PYTHON]. That Python needs `build`. The git URL gives what is committed.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
python=${1:-$root/.venv/bin/python}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$python" -m build --wheel --outdir "$work/dist" "$root" >/dev/null
"$python" -m venv "$work/env"
cd "$work"
for source in "$work"/dist/*.whl "git+file://$root"; do
    env/bin/pip uninstall --quiet --yes ppdm 2>/dev/null
    env/bin/pip install --quiet --disable-pip-version-check "$source"
    env/bin/ppdm demo --out result
    grep -q spaghetti result/rules.csv
    test -s result/report.html
    env/bin/ppdm-site --help >/dev/null
    env/bin/ppdm-coordinator --help >/dev/null
    rm -r result
done
