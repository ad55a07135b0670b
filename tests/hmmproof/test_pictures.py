import re
import sys
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

import hmmproof

SVG = "{http://www.w3.org/2000/svg}"
UMBRELLA = [0.5, 0.5], [[0.7, 0.3], [0.3, 0.7]], [[0.9, 0.1], [0.2, 0.8]]


def step(latex):
    return hmmproof.check(f"<!-- hmmproof: hidden=z observed=x -->\n$${latex}$$").steps[0]


def declared(model, latex):
    return hmmproof.check(f"<!-- hmmproof: model {model} -->\n$${latex}$$").steps[-1]


def labels(picture):
    return ["".join(text.itertext()) for text in picture.iter(f"{SVG}text")]


def test_a_false_independence_is_drawn_with_its_open_path():
    false = step(r"p(x_t, x_{t+1}) = p(x_t) p(x_{t+1})")
    assert false.independences[0].path == "x_{t+1} ← z_{t+1} ← z_t → x_t"
    picture = ElementTree.fromstring(hmmproof.draw_graph(false).svg)
    assert len(picture.findall(f"{SVG}g[@class='open']")) == 3
    assert picture.findtext(f"{SVG}title").startswith("it is false that x_")


def test_a_true_independence_has_a_given_state_and_no_open_path():
    true = step(r"p(x_{t+1} \mid z_{t+1}, x_t) = p(x_{t+1} \mid z_{t+1})")
    picture = ElementTree.fromstring(hmmproof.draw_graph(true).svg)
    assert labels(picture) == ["zt", "xt", "zt+1", "xt+1", "one side", "other side", "given"]
    assert not picture.findall(f"{SVG}g[@class='open']")


def test_a_step_without_an_independence_gives_the_graph_of_its_model():
    plain = declared("p(a) p(b) p(c | a, b)", r"p(a, c) = p(a \mid c) p(c)")
    picture = ElementTree.fromstring(hmmproof.draw_graph(plain).svg)
    assert (labels(picture), len(picture.findall(f"{SVG}g"))) == (["a", "b", "c"], 2)
    with pytest.raises(ValueError, match="rests on 0 independences"):
        hmmproof.draw_graph(plain, 1)


@pytest.mark.parametrize("text", ["# A semi-Markov model\n\n$$P(A) = \\sum_B P(A, B)$$", "N = 3"])
def test_with_no_model_the_graph_is_the_plain_one_and_says_so(text):
    (free,) = hmmproof.check(text).steps
    picture, plain = hmmproof.draw_graph(free), hmmproof.draw_graph()
    assert picture.svg == plain.svg
    assert ["no model" in each._repr_html_() for each in (picture, plain)] == [True, False]


@pytest.mark.parametrize(
    "model",
    [
        "p(z_t | z_{t-1}, z_{t-2}) p(x_t | z_t, x_{1:t-1})",
        "p(z_t | z_{t-1}, u_t) p(s_t | s_{t-1}, z_{t-1}) p(x_t | z_t, s_t, u_t)",
        "p(c) p(d) p(z_t | c) p(x_t | z_t, d)",
    ],
)
def test_no_node_or_arrow_runs_into_a_node(model):
    drawn = hmmproof.draw_graph(declared(model, r"p(x_t, z_t) = p(x_t \mid z_t) p(z_t)"))
    picture = ElementTree.fromstring(drawn.svg)
    boxes = (box for box in picture.iter(f"{SVG}rect") if box.get("width") == "42")
    centres = [complex(float(box.get("x")) + 21, float(box.get("y")) + 21) for box in boxes]
    assert min(abs(one - other) for one, other in combinations(centres, 2)) > 42
    for line in (edge.find(f"{SVG}path").get("d") for edge in picture.findall(f"{SVG}g")):
        x0, y0, x1, y1, x2, y2 = map(float, re.findall(r"-?[\d.]+", line)[:6])
        for s in np.linspace(0, 1, 20):
            point = np.dot(
                [(1 - s) ** 2, 2 * s * (1 - s), s**2], [x0 + y0 * 1j, x1 + y1 * 1j, x2 + y2 * 1j]
            )
            assert min(abs(point - centre) for centre in centres) > 20


def test_the_plot_holds_gamma_and_the_best_path():
    ax = Figure().subplots()
    names = ["rain", r"$\dry$"]
    hmmproof.plot_posterior(hmmproof.HMM(*UMBRELLA), [0, 0, 1, 0, 0], names=names, ax=ax)
    ax.figure.draw_without_rendering()  # this fails if a name is read as mathematics
    joint = hmmproof.Joint.of(*UMBRELLA, 5)
    gamma = [[float(joint.gamma(t, i, [0, 0, 1, 0, 0])) for t in range(5)] for i in range(2)]
    np.testing.assert_allclose(ax.images[0].get_array(), gamma)
    assert list(ax.lines[0].get_ydata()) == [0, 0, 1, 0, 0]
    assert [label.get_text() for label in ax.get_yticklabels()] == names


def test_a_plot_that_cannot_be_made_says_why(monkeypatch):
    hmm = hmmproof.HMM(*UMBRELLA)
    with pytest.raises(ValueError, match="each of 2 states"):
        hmmproof.plot_posterior(hmm, [0], names=["rain"])
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"\[plot\]"):
        hmmproof.plot_posterior(hmm, [0])
