# The monitor takes this script for agents' code, and so keeps the check's files from all that it starts.
exec "$@"
