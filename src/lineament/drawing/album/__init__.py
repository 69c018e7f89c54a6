"""An album's pages and the sheets to print, from records that hold only what is shown."""
