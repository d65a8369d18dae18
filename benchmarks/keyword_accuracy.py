"""The default keyword recipe on the corpus, in variations of the protocol of `eval keyword`.

Needs EARSMITH_CORPUS, and about five minutes on two cores.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

import earsmith
from earsmith.blocks.keyword.enrolment.background import shipped_sounds
from earsmith.blocks.keyword.enrolment.enroll import NO_SPEECH, Enrolment
from earsmith.blocks.keyword.enrolment.threshold import ALARMS_PER_HOUR, ScoreStatistics
from earsmith.blocks.keyword.evaluation import stimuli as stimuli
from earsmith.blocks.keyword.evaluation.report import ON_TIME_S, KeywordReport
from earsmith.blocks.keyword.evaluation.stimuli import FILLER, KEYWORD, SPEECH, WORD_DB_FS
from earsmith.blocks.keyword.model import KeywordModel
from earsmith.cli.common import print_table
from earsmith.fixedpoint.pipeline import SAMPLE_RATE_HZ
from earsmith.io.progress import Tally
from earsmith.recordings.audio import to_pcm
from earsmith.recordings.dataset import Dataset
from earsmith.stimuli.mixing import Sound, blocks_in, load_sounds, pick

SHARES = (0.35, 0.4, 0.45, 0.5, 0.55, 0.6)
RHYMED = "hey_chatterbox"


def enrol(data: Dataset, word: str, *, with_fillers: bool = False) -> Enrolment:
    own = stimuli.in_split(data, FILLER, "train") if with_fillers else []
    takes = [each.path for each in stimuli.takes_of(data, word, "train")]
    return earsmith.enroll(takes, word, own_speech=[each.path for each in own])


def words_of(data: Dataset) -> list[str]:
    return sorted({recording.label for recording in data.classes[KEYWORD]})


def swapped(data: Dataset) -> Dataset:
    """Each word's first ten test takes are enrolled, and its ten training takes are scored."""
    takes = [
        replace(recording, split=new)
        for word in words_of(data)
        for old, new in (("test", "train"), ("train", "test"))
        for recording in stimuli.takes_of(data, word, old)[:10]
    ]
    return replace(data, classes=data.classes | {KEYWORD: takes})


def speaker_left_out(data: Dataset, enrolled: Sequence[Enrolment]) -> KeywordReport:
    """Each word at the lowest share that keeps the other speakers' words to ALARMS_PER_HOUR."""
    statistics = [
        ScoreStatistics.of(each.model.keyword().detector, each.takes, shipped_sounds(), NO_SPEECH)
        for each in enrolled
    ]

    def models(share: float) -> Iterator[KeywordModel]:
        for each, scores in zip(enrolled, statistics, strict=True):
            yield each.model.model_copy(update={"threshold": scores.threshold(share)})

    reports = [earsmith.evaluate_keyword(data, [*models(share)]).words for share in SHARES]
    speakers = {recording.label: recording.speaker for recording in data.classes[KEYWORD]}
    chosen = []
    for number, each in enumerate(enrolled):
        for words in reports:
            others = [word for word in words if speakers[word.name] != speakers[each.model.name]]
            alarms = KeywordReport(others).alarms[SPEECH]
            if alarms.events <= ALARMS_PER_HOUR * alarms.hours:
                break
        chosen.append(words[number])
    return KeywordReport(chosen)


def hits_in_running_speech(data: Dataset, model: KeywordModel, talkers: Sequence[Sound]) -> float:
    """Each take is spliced between readers who are as loud, with no pause."""
    rng, parts = np.random.default_rng(0), []
    for take in stimuli.read_takes(stimuli.takes_of(data, model.name, "test")):
        parts.append(pick(talkers, rng).excerpt(blocks_in(2), rng, WORD_DB_FS))
        parts.append(stimuli.word_gain(take) * take.word)
    ends_s = np.cumsum([len(part) for part in parts])[1::2] / SAMPLE_RATE_HZ
    samples = to_pcm(np.concatenate([*parts, parts[0]]))
    events = earsmith.run(samples, {"keyword": {"models": [model]}}).events
    return fmean(any(abs(e.time_s - end_s) <= ON_TIME_S for e in events) for end_s in ends_s)


def row(title: str, report: KeywordReport) -> list[str]:
    alarms = report.alarms
    others = [each for word in report.words for each in word.other_words.values()]
    return [
        title,
        *(f"{rate:.1%}" for rate in report.hit_rates.values()),
        *(str(alarms[kind].events) for kind in (SPEECH, *stimuli.SOUNDS)),
        f"{sum(each.events for each in others)} of {sum(each.takes for each in others)}",
    ]


def main() -> None:
    if not (corpus := os.environ.get("EARSMITH_CORPUS")):
        print("keyword_accuracy: skipped; set EARSMITH_CORPUS to the folder of real recordings")
        return
    data, evaluate = Dataset.open(corpus), earsmith.evaluate_keyword
    enrolled = [enrol(data, word) for word in words_of(data)]
    (rhymed,) = (each.model for each in enrolled if each.model.name == RHYMED)
    alarms = (f"alarms in {kind}" for kind in (SPEECH, *stimuli.SOUNDS))
    print_table(
        [
            ["variation", "quiet", *stimuli.SNR_DB, *alarms, "other words"],
            row("none", evaluate(data, [each.model for each in enrolled])),
            row("takes swapped", evaluate(swapped(data))),
            row("speaker left out", speaker_left_out(data, enrolled)),
            row("15,625 Hz", evaluate(data, design={"audio": {"sample_rate_hz": 15625}})),
            row(RHYMED, evaluate(data, [rhymed])),
            row("with own speech", evaluate(data, [enrol(data, RHYMED, with_fillers=True).model])),
        ]
    )
    talkers = load_sounds(data.only([SPEECH], "test"), Tally(), mixed=True)[SPEECH]
    spliced = fmean(hits_in_running_speech(data, each.model, talkers) for each in enrolled)
    print(f"Hits in running speech: {spliced:.1%}")


if __name__ == "__main__":
    main()
