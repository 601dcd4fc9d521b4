import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from PIL import Image

from edgesmith.report import plots
from edgesmith.report.findings import Confusion
from tests.support.reports import AWKWARD, program

pytestmark = pytest.mark.filterwarnings("error")  # Matplotlib warns when a layout collapses.

TEXT = "_$a_$ <b> 田"
PLOTS = {
    "confusion": lambda: plots.confusion(Confusion([TEXT, "a\x01b", *AWKWARD], np.eye(9, dtype=int) * 12345)),
    "curves": lambda: plots.curves({TEXT: [1.0], "other": [0.5, 0.01]}, "Loss", log=True),
    "bars": lambda: plots.bars([TEXT, "b"], {"ours": [97.5, 0], "published": [None, 1234]}, "Accuracy", "%"),
    "by_layer": lambda: plots.by_layer([0, 0], TEXT, "MACs"),
    "features": lambda: plots.features(np.eye(12, 32), TEXT),
    "traces": lambda: plots.traces({TEXT: [0, 1, 1], "b": [1, 0, 1]}, "XOR"),
    "memory_plan": lambda: plots.memory_plan(program(0), TEXT),
}


@pytest.mark.parametrize("name", PLOTS)
def test_a_plot_draws_and_keeps_its_text(name):
    with matplotlib.rc_context({"text.usetex": True}):  # The user's own settings neither matter nor change.
        plot = PLOTS[name]()
        svg, png = plot.svg(), plot.png()
        assert matplotlib.rcParams["text.usetex"]
    assert TEXT in ElementTree.fromstring(svg).itertext()
    assert np.asarray(Image.open(io.BytesIO(png))).std() > 10


def test_the_same_figures_give_the_same_bytes():
    assert PLOTS["features"]().svg() == PLOTS["features"]().svg()
