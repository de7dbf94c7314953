"""The real MiniLM, by way of the loop level."""

from collections import Counter

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

import netwright as nw
from tests import oracle
from tests.helpers import after, op_names


def download(name):
    try:
        return hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{name}.onnx")
    except (LocalEntryNotFoundError, HfHubHTTPError) as error:
        pytest.skip(f"MiniLM cannot be downloaded: {error}")


@pytest.fixture(scope="module")
def path():
    return download("model")


@pytest.fixture(scope="module")
def model(path):
    return nw.compile(path, "numpy")


@pytest.fixture(scope="module")
def session(path):
    return oracle.session(path)


@pytest.mark.parametrize(("width", "lengths"), [(128, [100]), (17, [17, 9, 1]), (1, [1])])
def test_agrees(model, session, width, lengths):
    rng = np.random.default_rng(width)
    mask = (np.arange(width) < np.c_[lengths]).astype(np.int64)
    inputs = {
        "input_ids": rng.integers(1000, 30000, mask.shape) * mask,
        "attention_mask": mask,
        "token_type_ids": rng.integers(2, size=mask.shape) * mask,
    }
    oracle.assert_agrees(model, session, inputs, tolerance=1e-4)


def test_layers_are_recognised(path):
    counts = Counter(op_names(nw.optimize(path)))
    assert [counts[f"nn.{name}"] for name in ("layer_norm", "attention", "fc", "erf", "shape")] == [13, 6, 24, 0, 0]


def test_frozen_layer_norms_lose_that_half_of_their_gradient(path):
    gradient = nw.grad(path, ["embeddings.word_embeddings.weight", "encoder.layer.5.*LayerNorm.*"])
    counts = Counter(op_names(after("layer-norm-grad-split", gradient)))
    assert [counts[f"nn.layer_norm_{half}"] for half in ("grad", "x_backprop", "beta_gamma_backprop")] == [0, 13, 2]


def test_the_quantised_model_agrees():
    """One rounding step can flip, so it is judged by cosine similarity."""
    path = download("model_quantized")
    ids = np.random.default_rng(0).integers(1000, 30000, (2, 32))
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    (actual,), (expected,) = nw.compile(path).run(inputs).values(), oracle.session(path).run(None, inputs)
    assert np.vdot(actual, expected) / np.linalg.norm(actual) / np.linalg.norm(expected) > 0.99
