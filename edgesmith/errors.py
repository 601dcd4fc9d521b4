"""The one exception that users see."""


class UserError(Exception):
    """A mistake in the input or the set-up. The message gives the cause and the fix, and is shown on its own."""
