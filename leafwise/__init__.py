"""The command line and settings: the one place where the parts are wired together."""
