import pytest

from earsmith.codegen.targets import TARGETS
from support.cores import ON_REQUEST

_TARGETS = [pytest.param(t, marks=[pytest.mark.slow] * (t in ON_REQUEST)) for t in TARGETS]


@pytest.fixture(params=["host", "16/32", *_TARGETS])
def engine(request, with_tools):
    """Where a bench can run. "16/32" is the C on the narrowest words, stopping at any overflow."""
    if request.param not in TARGETS:
        request.getfixturevalue("gcc")
    return with_tools(request.param)
