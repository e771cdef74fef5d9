"""The subcommands. Each imports the API only when it is called, so that `--help` is instant."""
