#!/usr/bin/env bash
# For root: runs the tests that start sandboxes as an ordinary user, in a copy that this user can read.
set -euo pipefail
cd "$(dirname "$0")/.."
uid=54321
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT

git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -cT - | tar -xC "$copy"
# The interpreter must be outside root's home.
.venv/bin/uv sync --project "$copy" --frozen --quiet --link-mode copy --python "${SYSTEM_PYTHON:-/usr/bin/python3}"
mkdir "$copy/.home"
chown -R "$uid:$uid" "$copy"

docker_group=$(stat -c %g /var/run/docker.sock 2>/dev/null || echo "$uid")
cd "$copy"
setpriv --reuid "$uid" --regid "$uid" --groups "$docker_group" \
    env -u PYTHONDONTWRITEBYTECODE HOME="$copy/.home" USER=ordinary LOGNAME=ordinary PATH=/usr/local/bin:/usr/bin:/bin \
    .venv/bin/pytest -m 'confined and not agents' "$@"
