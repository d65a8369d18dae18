"""Seeing what a hearing aid does: from its recordings, in a test box, and in a report."""

from earsmith.io.plotting import survive_an_inherited_backend

survive_an_inherited_backend()  # The modules here that draw import matplotlib at their top.
