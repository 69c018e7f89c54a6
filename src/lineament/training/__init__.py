"""Train models with PyTorch, and export them as model folders."""
