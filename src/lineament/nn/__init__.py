"""Networks and losses in PyTorch. Nothing here reads or writes a file."""
