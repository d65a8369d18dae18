"""The words of headings and titles that we know, and what each one says."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

# A tag, and its phrases in English | German | French | Spanish.
_PHRASES = {
    "left": "left, l, lt, le, as, os | links, linke, linkes, linken, li | gauche, og, g"
    " | izquierdo, izquierda, izq, izdo, oi, i",
    "right": "right, r, rt, re, ad | rechts, rechte, rechtes, rechten | droit, droite, od, d"
    " | derecho, derecha, der, dcho",
    "both": "both, binaural, bilateral | beide, beidseitig | binaurale, les deux | ambos",
    # What was measured.
    "threshold": "threshold, thresh, thr, htl, loss, unaided, not aided, without hearing aid"
    " | schwelle, horschwelle, horverlust, hv, unversorgt, ohne horgerat"
    " | seuil, perte, non appareille, sans appareil | umbral, perdida, sin audifono",
    "air": "air, ac, headphone, earphone, phone, insert, supra aural, circumaural"
    " | luft, ll, kopfhorer, einsteckhorer | aerien, aerienne, ca, casque | aereo, aerea, va,"
    " auricular",
    "discomfort": "ucl, ull, ldl, uncomfortable, discomfort, uncomfortable loudness, tolerance"
    " | unbehaglichkeit, unbehaglich, us, ubs, ucs | inconfort, ssi, intolerance"
    " | molestia, incomodidad, disconfort, inconfortable, algiacusia",
    "bone": "bone, bc, mastoid, forehead | knochen, kl | osseux, osseuse, co | oseo, osea, vo",
    "aided": "aided, with hearing aid, with aid | aufblahkurve, versorgt, mit horgerat"
    " | appareille, appareillee, avec appareil, avec prothese | con audifono, con protesis",
    "aid": "hearing aid | horgerat | appareil, prothese | audifono",
    "field": "free field, sound field, loudspeaker, ff, sf | freifeld, lautsprecher | champ libre"
    " | campo libre",
    "comfort": "mcl, comfortable, most comfortable, comfort, comfortable loudness | angenehm,"
    " angenehme | confort, confortable | comodidad",
    "other test": "reflex, tympanometry, tympanogram, abr, assr, oae, dpoae, recd, etf"
    " | stapediusreflex, bera | reflexe, stapedien | reflejo",
    "masking": "masking, masker, mask | vertaubung, maskierung | masquage, assourdissement"
    " | enmascaramiento",
    "speech": "speech, srt, sat, sdt, wrs, sds | sprache, sprach | vocal, vocale, parole | habla,"
    " verbal",
    "summary": "pta, average, avg, mean, total, sum, gap, abg, difference | mittel, mittelwert,"
    " durchschnitt, summe | moyenne, moyen, ptm | media, promedio",
    "gain": "gain, insertion, reig, ig, target, prescription, prescribed | verstarkung, ziel"
    " | cible | ganancia, insercion, objetivo",
    "output": "output, rear, reag, resr, reur, reug, coupler, cc, aided response,"
    " in situ, eardrum, splogram, ear simulator | ausgang, kuppler | sortie, coupleur"
    " | salida, acoplador",
    "limit": "mpo, ospl, sspl, max output, maximum output",
    # Its unit.
    "level": "db, decibel, level, value, intensity | pegel, wert, dezibel | niveau, valeur,"
    " intensite | nivel, valor, intensidad",
    "hl": "hl, hearing level | horpegel | niveau d'audition | nivel de audicion",
    "spl": "spl, sound pressure | schalldruck | pression acoustique | nps, presion sonora",
    "other unit": "db sl, sensation level, db a, dbfs, nhl, ehl, abs, csl, phon, pascal",
    # What befell one value.
    "masked": "masked, with masking | vertaubt, maskiert, mit vertaubung, mit maskierung"
    " | masque, masquee, avec masquage | enmascarado, enmascarada, con enmascaramiento",
    "unmasked": "unmasked, not masked, no masking, without masking, masking off | unvertaubt,"
    " unmaskiert, ohne vertaubung | non masque, sans masquage | sin enmascarar,"
    " sin enmascaramiento",
    "no response": "nr, no response, not heard | keine antwort, keine reaktion, nicht gehort"
    " | pas de reponse, sans reponse, non percu | sin respuesta, no responde",
    "response": "response, heard | antwort, gehort | reponse | respuesta",
    "absent": "na, nan, null",
    "untested": "nt, dnt, cnt, not tested, not measured, not done, did not test,"
    " could not test, not measurable | nicht gemessen, nicht getestet | non teste, non mesure"
    " | no medido, no evaluado, no realizado",
    "yes": "yes, true, on, y, x | ja, wahr | oui, vrai | si, verdadero",
    "no": "no, false, off, none, n | nein, falsch, keine | non, faux, aucun | falso",
    # Headings over something other than levels.
    "frequency": "frequency, frequencies, freq, f, hz, khz, hertz | frequenz | frequence"
    " | frecuencia",
    "side": "ear, side | ohr, seite | oreille, cote | oido, oreja, lado",
    "type": "type, test, conduction, conductor, measure, measurement, transducer, unit, condition,"
    " status, weighting, signal output, curve, route, mode | typ, art, leitung, messung, wandler,"
    " einheit | mesure, voie, transducteur, unite | tipo, prueba, via, conduccion, medida,"
    " transductor, unidad",
    "input": "input | eingang | entree | entrada",
    "person": "patient, name, id, subject, participant, listener, client, person, surname,"
    " first name, last name, mrn | vorname, nachname, proband, kunde, patientin | nom, prenom,"
    " sujet | paciente, nombre, apellido, sujeto",
    "date": "date, visit, session, timestamp | datum | visite | fecha",
    "detail": "age, sex, gender, dob, birth, born, time, tester, tested by, examiner, audiologist,"
    " clinician, clinic, signed, printed, exported, page, audiometer, serial, calibration, index,"
    " row, unnamed | alter, geschlecht, geburt, prufer, untersucher, uhrzeit | sexe, naissance,"
    " heure | edad, sexo, nacimiento, hora",
    "note": "note, comment, remark | bemerkung, kommentar, notiz, anmerkung | remarque,"
    " commentaire | nota, comentario, observacion",
    "filler": "audiogram, audiometry, audiometric, hearing, pure, tone, stimulus, signal, point,"
    " tested, measured, result, all, are, in, of, the, for, at, only, normal, number, data,"
    " quiet, soft, medium, moderate, loud, real"
    " | audiogramm, audiometrie, ton, hor, nummer, fur, leise, laut"
    " | audiogramme, auditif, auditive, audition, tonal, tonale, liminaire, de, du, la, en,"
    " faible, fort | audiograma, audiometria, auditivo, auditiva, audicion, del, el, numero,"
    " suave, fuerte",
}
# Names that hold digits or stray letters, and a word for each.
_NAMES = {
    r"\b(re\W*)?(ansi|iso|iec|din)(?![a-z])[-\s.:/\d]*(s\d[-\s.:/\d]*)?": "",
    r"\b(tdh|dd|hda|er)\W?\d+[a-z]?\b": "air",
    r"\bb\W?[78][12]\b": "bone",
    r"\b(nal\W*(nl\W?\d|rp?)|dsl(\W*v?\W?5(\.0)?a?\b)?|cam\W?2|nl\d)": "gain",
    r"\bg(?= ?\d\d(?!\d))": "gain",
    r"\b[ld]['\N{RIGHT SINGLE QUOTATION MARK}](?=[a-z])": "",
    r"%": "percent",  # which is no word of ours, so that it is not taken for punctuation
    r"#|\bn[°º]": "number",
}
_LONGEST_PHRASE = 4  # in words
_LONGEST_WORD = 40
_JOINING = ("db", "hl", "hz", "ac", "bc")  # the only short words that are looked for within others
_ENDINGS = ("", "s", "es", "n", "en")  # of plurals, and between the parts of German words

EARS = frozenset({"left", "right"})
WHEN_IN_USE = {"masking": "masked", "aid": "aided"}  # what "Masking: yes" says of a value
UNKNOWN = "unknown"
NUMERAL = "numeral"


class Term(NamedTuple):
    word: str
    tag: str


@lru_cache(maxsize=4096)
def terms(text: str) -> tuple[Term, ...]:
    """The phrases of `text` in order, whatever their letter case, accents, dots and spaces."""
    words, found = _words(text), list[Term]()
    start = 0
    while start < len(words):
        for end in range(min(start + _LONGEST_PHRASE, len(words)), start, -1):
            joined = "".join(words[start:end])
            # "U.C.L." is one word and "no response" one phrase, but "R ear" is not "REAR".
            known = _TAGS if end - start in (1, len(joined)) else _TAGS_OF_SEVERAL
            if tag := known.get(joined) or (
                len(joined) > 5 and known.get(joined.removesuffix("s"))
            ):
                found.append(Term(joined, tag))
                break
        else:
            found += _compound(joined) or [Term(joined, NUMERAL if joined.isdigit() else UNKNOWN)]
        start = end
    return tuple(found)


@lru_cache(maxsize=4096)
def tags(text: str) -> frozenset[str]:
    """What `text` says: 'Seuil de l'oreille droite' has threshold, side and right."""
    said = {term.tag for term in terms(text)} - {"filler"}
    return frozenset(said - {"both"} | EARS if "both" in said else said)


def is_known(text: str) -> bool:
    return not tags(text) & {UNKNOWN, NUMERAL}


def _words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|_", " ", text).casefold()
    for pattern, word in _NAMES.items():
        spaced = re.sub(pattern, f" {word} ", spaced)
    plain = "".join(
        c for c in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(c)
    )
    # German may be typed with ae, oe and ue.
    return re.findall(r"[^\W\d]+|\d+", re.sub(r"(?<=[aou])e(?=[a-z]{2})", "", plain))


@lru_cache(maxsize=4096)
def _compound(word: str) -> tuple[Term, ...]:
    """The parts of a word such as 'earside' or 'Knochenleitungsschwelle', if all are known."""
    for size in range(len(word), 1, -1) if len(word) <= _LONGEST_WORD else ():
        head, tail = word[:size], word[size:]
        if head in _TAGS and (size > 2 or head in _JOINING):
            for ending in _ENDINGS if _TAGS[head] not in EARS else ("",):
                rest = _compound(tail.removeprefix(ending))
                if rest or tail == ending:
                    return (Term(head, _TAGS[head]), *rest)
    return ()


_SPLIT = {
    tuple(_words(phrase)): tag
    for tag, phrases in _PHRASES.items()
    for phrase in re.split(r"[,|]", phrases)
}
_TAGS = {"".join(words): tag for words, tag in _SPLIT.items()}
_TAGS_OF_SEVERAL = {"".join(words): tag for words, tag in _SPLIT.items() if len(words) > 1}
