"""A first use of the installed package: ``core``, and ``figures`` with that extra."""

import sys
from importlib.resources import files
from importlib.util import find_spec

import torch

import gumbel_trick


def check_core() -> None:
    assert gumbel_trick.__file__.startswith(sys.prefix), "imported from the checkout"
    assert files("gumbel_trick").joinpath("py.typed").is_file()
    sample = gumbel_trick.gumbel_softmax(torch.zeros(10, 3), tau=0.5, hard=True)
    assert sample.sort().values.tolist() == [[0, 0, 1]] * 10
    permutation = gumbel_trick.gumbel_sinkhorn(torch.zeros(3, 3), hard=True)
    assert permutation.sum(0).tolist() == permutation.sum(1).tolist() == [1, 1, 1]
    optional_modules = {"anywidget", "IPython", "ipywidgets", "matplotlib", "sphinx"}
    assert not optional_modules & sys.modules.keys()
    assert bool(find_spec("matplotlib")) == ("figures" in sys.argv)


def check_figures() -> None:
    from IPython.core.formatters import DisplayFormatter

    from gumbel_trick.figures import TemperatureFigure

    figure = TemperatureFigure([2.0, 0.5], ["cat", "dog"])
    bundle, _ = DisplayFormatter().format(figure)
    assert "application/vnd.jupyter.widget-view+json" in bundle
    assert ">dog<" in bundle["text/html"]
    assert "<svg" in figure.save("temperature.html").read_text()


for name in sys.argv[1:]:
    {"core": check_core, "figures": check_figures}[name]()
    print(f"{name}: ok")
