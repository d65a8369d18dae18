"""Remarks that stop no work, such as that a file is cut short. They go to the log "earsmith"."""

import logging

log = logging.getLogger("earsmith")
