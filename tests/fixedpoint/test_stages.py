import pkgutil
from pathlib import Path

from earsmith.fixedpoint import stages


def test_every_stage_has_a_test_file_of_its_own():
    tested = {path.stem for path in Path(__file__).with_name("stages").glob("test_*.py")}
    assert tested == {f"test_{module.name}" for module in pkgutil.iter_modules(stages.__path__)}
