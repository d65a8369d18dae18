import pytest

from earsmith.codegen.targets import TARGETS


@pytest.fixture(params=["host", "16/32", *TARGETS])
def engine(request):
    """Where a bench can run. "16/32" is the C on the narrowest words, stopping at any overflow."""
    if tools := {"host": "gcc", "16/32": "gcc", "dsp56k": "dsp56k_tools"}.get(request.param):
        request.getfixturevalue(tools)
    return request.param
