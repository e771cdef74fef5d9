# Runs a check so that each Python it starts loads the observer. Usage: bash run.sh REPORTS COMMAND
here=${0%/*}
export HARNESS_REPORTS=$1 PYTHONPATH=$here${PYTHONPATH:+:$PYTHONPATH}
export NODE_OPTIONS="--require $here/observer.cjs${NODE_OPTIONS:+ $NODE_OPTIONS}"

# A check may set its own PYTHONPATH, so the observer is also loaded from the user's site-packages.
sites=("${PYTHONUSERBASE:-$HOME/.local}"/lib/python3.{8..20}/site-packages)
if mkdir -p "${sites[@]}" 2>/dev/null; then
    for site in "${sites[@]}"; do
        printf '%s\n' "$here" "import harness_observer; harness_observer.install()" >"$site/harness_observer.pth"
    done
fi

bash -c -- "$2"
status=$?

# /tmp goes with the sandbox, and a JUnit report may be there.
for file in /tmp/*.xml /tmp/*/*.xml /tmp/*/*/*.xml; do
    [ -f "$file" ] && cp -p "$file" "$HARNESS_REPORTS/$((++copied)).xml" 2>/dev/null
done
exit $status
