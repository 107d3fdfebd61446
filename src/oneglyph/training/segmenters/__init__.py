"""The networks that look at every pixel: `finder` for pages, and `ink` for single symbols."""
