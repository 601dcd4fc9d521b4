import io
import shlex

import numpy as np
import pytest
from rich.console import Console

from edgesmith.base.errors import UserError
from edgesmith.bundle import FLOAT32, INT8, KERAS, REPORT, Bundle
from edgesmith.report.findings import Findings
from edgesmith.report.finish import finish_bundle
from edgesmith.sources import Tensors
from edgesmith.sources.signature import Port, Signature
from tests.support.disks import contents, room_for
from tests.support.tflite import Builder


class KerasModel:
    def save(self, path):
        path.write_bytes(b"keras")


def finish(folder, width=4, operator="RELU"):
    model = Builder()
    int8 = model.build(
        model.op(operator, [model.input((1, width), "int8", 0.1)], model.tensor((1, width), "int8", 0.1))
    )
    ports = [Port(name="x", shape=[width])]
    bundle = Bundle(model="<relu>", source=Tensors(signature=Signature(inputs=ports, outputs=ports)))
    findings = Findings({"int8": {"Accuracy, %": np.float32(97.5)}}, warnings=["[/red] is rare."])
    return finish_bundle(folder, bundle, KerasModel(), int8=int8, float32=b"float", findings=findings)


def test_the_bundle_the_report_and_the_terminal_agree(tmp_path):
    folder = tmp_path / ("Zoë's $HOME " + "long " * 20).strip()
    finished = finish(folder)
    assert [Bundle.load(folder).read(name) for name in [FLOAT32, KERAS]] == [b"float", b"keras"]
    console = Console(file=io.StringIO(), width=80)
    console.print(finished, crop=False)
    printed, page = console.file.getvalue(), (folder / REPORT).read_text(encoding="utf-8")
    for text in ["97.50", str((folder / INT8).stat().st_size), "[/red] is rare.", "The model fits"]:
        assert text in printed
        assert text in page
    assert "Memory plan" in page
    *words, sketch = shlex.split(printed.splitlines()[-1])
    assert words == ["Next:", "edgesmith", "export", str(folder), "-o"]
    assert sketch == "Zoe_s_HOME_" + "long_" * 20 + "sketch"


@pytest.mark.parametrize(
    ("options", "verdict", "advice"),
    [
        ({"width": 200_000}, "does not fit", "inspect"),
        ({"operator": "CUMSUM"}, "cannot run this model", "--engine tflm"),
    ],
)
def test_a_model_that_cannot_be_exported_as_usual_is_saved_with_the_reason(tmp_path, options, verdict, advice):
    assert advice in str(finish(tmp_path, **options).next_command)
    assert verdict in (tmp_path / REPORT).read_text(encoding="utf-8")


def test_running_out_of_room_leaves_the_previous_bundle(tmp_path):
    finish(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(UserError, match="no room"), room_for(5000):
        finish(tmp_path, width=8)
    assert contents(tmp_path) == before
