"""The failures that a user can mend."""


class LeafwiseError(Exception):
    """Its message is written for the user, and is shown without a traceback."""
