"""Turns published weights into int8 ONNX graphs, so that nobody needs PyTorch."""
