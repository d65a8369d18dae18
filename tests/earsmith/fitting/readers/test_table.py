from earsmith.fitting.readers.cells import decibels
from earsmith.fitting.readers.entry import Entry, by_frequency
from earsmith.fitting.readers.table import read_table


def test_any_curve_is_read_with_the_callers_idea_of_a_frequency(saved):
    path = saved(
        "Model 7|Frequency,dB,Phase|20,-6.5,80|31.5,-2,40|100.237,0,5|1259,1,0|25118,3,-90"
    )
    (sheet,) = read_table(path, lambda text: decibels(text, units="hz")).values()
    levels = [item for item in sheet if isinstance(item, Entry) and item.tags == {"level"}]
    curve = by_frequency((entry, decibels(entry.text)) for entry in levels)
    assert curve == {20: -6.5, 31.5: -2, 100.237: 0, 1259: 1, 25118: 3}
    assert sheet[0].cells == ["Model 7"]
