"""Train a whole model in SFace's embedding space: a detector, a trunk and a head, with no file from elsewhere."""
