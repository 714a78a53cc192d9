"""What PyTorch's and JAX's recorders share: the writer, steps, doubts, lines and the ending."""
