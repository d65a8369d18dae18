"""Loading the templates."""

import shutil
from importlib.resources import files
from pathlib import Path

from earsmith.codegen import templates
from earsmith.codegen.verify import verify
from support.designs import shipped


def test_an_edited_template_takes_effect_in_the_same_process(tmp_path, monkeypatch, speech):
    def matches():
        return bool(verify(shipped("hmm"), "host", [("speech", [speech[:640]])]))

    copy = Path(shutil.copytree(files("earsmith.firmware_templates"), tmp_path / "templates"))
    monkeypatch.setattr(templates, "_PACKAGED", copy)
    assert matches()
    template = copy / "c" / "ha.c.j2"
    template.write_text(template.read_text().replace("field.initial }}", "field.initial - 1 }}"))
    assert not matches()
