import pytest

from earsmith.audiology.readers.cells import frequency_hz


@pytest.mark.parametrize(
    "text",
    [
        *("1500", "1500.0", "1500 Hz", "1.5k", "1,5k", "1.5 kHz", "1,5", "1,500", "1.500"),
        *("1,500 Hz", "1 500", "1'500", "1,500.00", "1.500,00", "1.500 KHZ", "1.50E+03"),
    ],
)
def test_spellings_of_a_frequency(text):
    assert frequency_hz(text) == 1500
