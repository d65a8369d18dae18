"""One audiogram laid out at random. It gives the same levels or a refusal, and never others."""

import csv
import io
import random

import pytest

from earsmith import Audiogram, EarsmithError

HZ = (250, 500, 1000, 2000, 4000)
LEVELS = {
    ("left", "air"): (30, 35, 52.5, 65, 80),
    ("right", "air"): (20, 25, 40, 55, 70),
    ("left", "ucl"): (95, 95, 100, 105, 110),
    ("right", "ucl"): (85, 85, 85, 90, 90),
    ("left", "bone"): (10, 15, 20, 25, 30),
    ("right", "bone"): (5, 10, 15, 20, 25),
    ("right", "aided"): (15, 15, 20, 30, 35),
}
KEYS = ("hz", "ear", "type", "level", "left", "right", "air", "ucl", "bone", "aided")
LANGUAGES = [
    "Frequency,Ear,Type,Level,Left,Right,Air conduction,Uncomfortable level,Bone conduction,Aided",
    "Hz,Side,Test,dB HL,L,R,AC,U.C.L.,BC,aided",
    "Freq (Hz),Ear,Measure,Value,Left ear,Right ear,Threshold,LDL,Bone,With hearing aid",
    "Frequenz,Ohr,Messung,Pegel,links,rechts,Luftleitung,Unbehaglichkeitsschwelle,KL,mit Hörgerät",
    "Fréquence,Oreille,Mesure,Niveau,gauche,droite,CA,Seuil d'inconfort,CO,appareillé",
    "Frecuencia,Oído,Prueba,Nivel,OI,OD,Vía aérea,Umbral de molestia,Vía ósea,con audífono",
]
TITLES = [["Audiogram"], ["Patient", "R. Léger"], ["Date", "2021-03-04"], ["Age", 67], []]
EXTRAS = [("Notes", "retested"), ("Age", 67), ("Tester", "AS"), ("Unit", "dB HL"), ("Masked", "no")]


def wide(series, words, hz):
    return [[words["hz"], *hz]] + [[f"{words[e]} {words[k]}", *row] for (e, k), row in series]


def labelled(series, words, hz):
    rows = [[words[ear], words[kind], *row] for (ear, kind), row in series]
    return [[words["ear"], words["type"], *hz], *rows]


def two_headings(series, words, hz):
    ears, kinds = ([words[key[n]] for key, _ in series] for n in (0, 1))
    merged = [ear if ears[n - 1 : n] != [ear] else "" for n, ear in enumerate(ears)]
    rows = zip(hz, *(row for _, row in series), strict=True)
    return [["", *merged], [words["hz"], *kinds], *map(list, rows)]


def long(series, words, hz):
    header = [words[key] for key in ("ear", "type", "hz", "level")]
    return [header] + [
        [words[ear], words[kind], *pair]
        for (ear, kind), row in series
        for pair in zip(hz, row, strict=True)
    ]


def down(series, words, hz):
    return [list(row) for row in zip(*wide(series, words, hz), strict=True)]


def in_sections(series, words, hz, rng):
    by, across = rng.randrange(2), rng.random() < 0.5
    rows = []
    for name in dict.fromkeys(key[by] for key, _ in series):
        table = [[words["hz"], *hz]]
        table += [[words[key[1 - by]], *row] for key, row in series if key[by] == name]
        rows += [[words[name]], *(table if across else map(list, zip(*table, strict=True))), []]
    return rows


def laid_out(rng, garbled):
    """A file's bytes, and the series in it. If `garbled`, one word is in no language we know."""
    words = dict(zip(KEYS, rng.choice(LANGUAGES).split(","), strict=True))
    keys = [key for key in LEVELS if rng.random() < (0.85 if key[1] == "air" else 0.5)]
    keys = rng.sample(keys, len(keys)) or [("left", "air")]
    order = rng.sample(range(len(HZ)), len(HZ)) if rng.random() < 0.3 else range(len(HZ))
    series = [(key, [LEVELS[key][n] for n in order]) for key in keys]
    spell = rng.choice([str, "{} Hz".format, lambda f: f"{f / 1000:g}k", lambda f: f / 1000])
    hz = [spell(HZ[n]) for n in order]
    layout = rng.choice([wide, labelled, two_headings, long, down, in_sections])
    if garbled:  # A lone word above the first header is a title, and may be unknown.
        first = {in_sections: keys[0], two_headings: keys[0][:1]}.get(layout, ())
        words[rng.choice([key for key in KEYS if key not in first])] = "Qwyx"
    rows = layout(series, words, hz, *[rng] * (layout is in_sections))
    if layout in (labelled, long, down):
        for heading, cell in rng.sample(EXTRAS, rng.randrange(3)):
            rows = [[*row, cell if n else heading] for n, row in enumerate(rows)]
    rows = rng.sample(TITLES, rng.randrange(4)) + rows + rng.sample(TITLES, rng.randrange(2))
    separator, case = rng.choice(",;\t"), rng.choice([str, str.upper, str.lower])
    mark = "," if rng.random() < 0.5 else "."
    width, indent = rng.choice([0, max(map(len, rows))]), [""] * rng.randrange(2)
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        indent
        + [str(x).replace(".", mark) if isinstance(x, float) else case(str(x)) for x in row]
        + [""] * (width - len(row))
        for row in rows
    )
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])), keys


@pytest.mark.parametrize("garbled", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_no_layout_gives_other_levels(tmp_path, seed, garbled):
    rng, path = random.Random(seed), tmp_path / "ears.csv"
    for _ in range(100):
        data, keys = laid_out(rng, garbled)
        path.write_bytes(data)
        for ear in ("left", "right"):
            try:
                audiogram = Audiogram.load(path, ear)
                outcome = audiogram.frequencies_hz, audiogram.loss_db_hl, audiogram.discomfort_db_hl
            except EarsmithError:
                outcome = None
            discomfort = LEVELS[ear, "ucl"] if (ear, "ucl") in keys else None
            expected = (HZ, LEVELS[ear, "air"], discomfort) if (ear, "air") in keys else None
            assert outcome == expected or (garbled and outcome is None), (ear, data)
