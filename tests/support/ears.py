"""A listener whose ears differ, and designs for them."""

import numpy as np

import earsmith

EARS = "left", "right"
AUDIOGRAM = "Hz,Left,Right\n250,20,45\n500,20,50\n1000,30,55\n2000,40,60\n4000,50,70\n"
OTHER_AUDIOGRAM = "Hz,Left,Right\n250,40,10\n500,45,10\n1000,50,15\n2000,55,25\n4000,60,35\n"


def write_design(folder, ear="both", more=""):
    """`more` follows the keys of [agc]."""
    (folder / "ears.csv").write_text(AUDIOGRAM)
    path = folder / f"{ear}.toml"
    path.write_text(f'[agc]\naudiogram = "ears.csv"\near = "{ear}"\n{more}')
    return path


def design(folder, ear="both", more=""):
    return earsmith.Design.load(write_design(folder, ear, more))


def stereo(clip, samples):
    """Clean speech on the left, and speech in babble on the right."""
    return np.column_stack([clip[start_s * 16000 :][:samples] for start_s in (1, 31)])
