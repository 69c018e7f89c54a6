"""Model cards, their files, and the runtime that executes them."""
