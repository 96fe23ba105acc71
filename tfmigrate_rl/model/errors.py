"""The one exception that leaves the public API."""


class SetupError(Exception):
    """An interpreter or a model description cannot be used. The message is for the user."""
