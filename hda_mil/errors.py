"""The errors that users read."""


class InputError(ValueError):
    """Something that the user can put right. The message names the place, the cause and the cure."""


class NotFoundError(InputError):
    """A file that the work needs is absent, as opposed to present and wrong."""
