"""The real quantised MiniLM. One rounding step can flip, so it is judged by cosine similarity."""

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

import netwright as nw
from tests import oracle


def test_agrees():
    try:
        path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
    except (LocalEntryNotFoundError, HfHubHTTPError) as error:
        pytest.skip(f"MiniLM cannot be downloaded: {error}")
    ids = np.random.default_rng(0).integers(1000, 30000, (2, 32))
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    (actual,), (expected,) = nw.compile(path).run(inputs).values(), oracle.session(path).run(None, inputs)
    assert np.vdot(actual, expected) / np.linalg.norm(actual) / np.linalg.norm(expected) > 0.99
