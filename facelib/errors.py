"""The error that stands for a user's mistake."""


class InputError(ValueError):
    """A file, parameter or setting that cannot be used. The message names it and says why."""
