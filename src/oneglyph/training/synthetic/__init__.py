"""Made-up training classes: glyphs of fonts and compounds of drawings, written and worn."""
