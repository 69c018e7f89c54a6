"""Find faces, align them, and measure them."""
