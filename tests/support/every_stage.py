"""Designs that, between them, hold every kind of stage."""

import earsmith
from earsmith.codegen.firmware import Firmware
from earsmith.fixedpoint.blocks.frontend import frontend
from support.aids import PROGRAMS, aid
from support.designs import random_pipeline, shipped
from support.keywords import random_keywords

DESIGNS = {
    "front end": lambda: Firmware(frontend()),
    "mlp, spectra": lambda: earsmith.Design.load(
        {"scene": {"model": "mlp"}, "spectra": {}}
    ).firmware(),
    "thesis": lambda: shipped("thesis"),
    "default": lambda: shipped("default"),
    "agc": lambda: aid("S2", scene=True, programs=PROGRAMS).firmware(),
    "multiband": lambda: aid(algorithm="multiband").firmware(),
    "dual front-end": lambda: aid(algorithm="dual-front-end").firmware(),
    "random": lambda: Firmware(random_pipeline(2)),
    "keywords": lambda: Firmware(random_keywords(0)),
}
