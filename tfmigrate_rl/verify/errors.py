"""The verifier's one exception."""


class SetupError(Exception):
    """An interpreter or a model description cannot be used. The message is for the user."""
