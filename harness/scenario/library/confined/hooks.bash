# Loaded by every bash in a check, as it starts. Tells the monitor of each command that came from `source` or
# may have come from `eval`, by trying to open a path that holds the command. The monitor cannot see that for
# itself, as a file that is sourced is opened like one that is only read.

_confined_report() {
    if [[ ${_confined_has_evaluated-} || ($1 && $1 != "$0") ]]; then
        true <"/opt/checks/confined/runs/$1"$'\n'"${2:0:800}" || true
    fi
    if [[ " $2" == *" eval "* ]]; then _confined_has_evaluated=yes; fi
}

# A limit of 0 is the monitor's mark on agents' code, which has nothing to report.
if [[ $(ulimit -x) != 0 ]]; then
    set -o functrace
    # The last argument keeps the check's own $_, and the closed stream keeps this out of `set -x`.
    trap '{ _confined_report "${BASH_SOURCE-}" "$BASH_COMMAND" "$_"; } 2>&-' DEBUG
fi
