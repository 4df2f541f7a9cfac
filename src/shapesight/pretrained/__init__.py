"""The pretrained networks, SAM 2.1 and DINOv2, on ONNX Runtime."""
