"""The one exception that users are meant to read."""


class IsdgError(Exception):
    """A fault that the user can mend. The message names its cause and the remedy."""
