"""The one way from a photo to its faces and their embeddings."""
