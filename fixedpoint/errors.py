"""The errors that a user can cause and mend. Anything else that is raised is a bug."""


class EarsmithError(Exception):
    """Bad input or a missing tool. The message names the cause and the remedy."""


class HeadroomError(EarsmithError):
    """A table or a sum cannot be proven to fit its word."""


class ShapeError(EarsmithError):
    """A table or an input has the wrong size for its stage, or would be read out of bounds."""
