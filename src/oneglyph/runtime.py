"""ONNX Runtime, set up in the same way for every network."""

import os
from typing import TypeAlias

# ONNX Runtime sends telemetry unless this is set before its first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

Session: TypeAlias = onnxruntime.InferenceSession


def session_of(content: bytes) -> Session:
    options = onnxruntime.SessionOptions()
    # Whole batches run side by side instead, which scales better for networks this small.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
