"""Each backbone is a list of stages, from RGB values of 0 to 255 (B x 3 x H x W) to a map of local features."""
