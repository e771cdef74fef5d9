#!/usr/bin/env bash
# Runs a command with a new empty home, a cleared environment and a network that has only loopback.
# Other makers' agent programs are run in no other way. Usage: isolated.sh COMMAND...
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT

packages=$(echo "$checkout"/.venv/agents/lib/python3*/site-packages)
[ "$(id -u)" = 0 ] && as_root=() || as_root=(--map-root-user)
kept=()
for name in TERM DOCKER_HOST HARNESS_TEST_BACKENDS HARNESS_BASE_IMAGE; do
    [ -z "${!name:-}" ] || kept+=("$name=${!name}")
done
env -i HOME="$home" PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin LANG=C.UTF-8 "${kept[@]}" \
    PINNED_CLAUDE="$packages/claude_agent_sdk/_bundled/claude" PINNED_CODEX="$packages/codex_cli_bin/bin/codex" \
    unshare "${as_root[@]}" --net bash -c 'ip link set lo up && exec "$@"' - "$@"
