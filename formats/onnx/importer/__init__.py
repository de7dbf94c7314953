"""ONNX import. The rule for each op is in `rules/`."""
