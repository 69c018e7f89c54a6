"""The review page and the HTTP API. Needs the server extra."""
