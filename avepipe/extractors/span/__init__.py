"""The Ask-and-Verify span model. Inference on a CPU imports no torch."""
