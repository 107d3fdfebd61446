"""The model file: its spec, its ONNX Runtime session, scoring and calibration."""
