"""A command a file. Each imports its heavy parts when it runs, so that `--help` is quick."""
