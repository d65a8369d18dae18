"""The design's [audio] and [limits] tables: what the device's sound is, and what it may be."""

from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, Discriminator, Field, StrictFloat, Tag, field_validator

from earsmith.audiology.readers.cells import keyed_by_frequency
from earsmith.audiology.readers.response import read_response
from earsmith.audiology.transducers import Response, Transducers
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.pipeline import SAMPLE_RATE_HZ, SAMPLE_RATES_HZ
from earsmith.io.documents import Section


def in_hz(curve: dict[Any, Any]) -> dict[float, Any]:
    try:
        return keyed_by_frequency(curve)
    except EarsmithError as error:
        raise ValueError(str(error)) from None


ResponseSetting: TypeAlias = Annotated[
    Annotated[dict[float, StrictFloat], Field(min_length=1), BeforeValidator(in_hz), Tag("Hz")]
    | Annotated[str, Field(min_length=1), Tag("file")],
    Discriminator(lambda value: "Hz" if isinstance(value, dict) else "file"),
]


class AudioSettings(Section):
    sample_rate_hz: int = SAMPLE_RATE_HZ
    input_full_scale_db_spl: float = Field(default=110, ge=60, le=150)
    output_full_scale_db_spl: float = Field(default=120, ge=60, le=150)
    microphone_noise_db_spl: float = Field(default=30, ge=0, le=60)
    microphone_response: ResponseSetting | None = None
    receiver_response: ResponseSetting | None = None

    @field_validator("sample_rate_hz")
    @classmethod
    def _check_rate(cls, rate_hz: int) -> int:
        if rate_hz not in SAMPLE_RATES_HZ:
            raise ValueError(f"should be {' or '.join(map(str, SAMPLE_RATES_HZ))}")
        return rate_hz

    @property
    def files(self) -> list[str]:
        return [x for x in (self.microphone_response, self.receiver_response) if isinstance(x, str)]

    def transducers(self, folder: Path) -> Transducers:
        def response(key: str) -> Response:
            given = getattr(self, key)
            if isinstance(given, str):
                return Response.checked(read_response(folder / given), folder / given)
            return Response.checked(given, f"audio.{key}") if given else Response()

        return Transducers(
            self.input_full_scale_db_spl,
            self.output_full_scale_db_spl,
            self.microphone_noise_db_spl,
            response("microphone_response"),
            response("receiver_response"),
        )


Limit: TypeAlias = Annotated[float | None, Field(ge=0, strict=True)]


class AcousticLimits(Section):
    """The most that the test box may measure."""

    ospl90_db_spl: Limit = None
    equivalent_input_noise_db_spl: Limit = None
    distortion_percent: Limit = None
    delay_ms: Limit = None

    def given(self) -> dict[str, float]:
        return self.model_dump(exclude_none=True)
