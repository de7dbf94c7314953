"""ONNX: `importer/`, `exporter/`, and what both need."""
