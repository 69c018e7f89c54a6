"""What is handed on to people without Lineament: an album, sheets to print, and the answers that come back."""
