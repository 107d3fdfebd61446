"""`python -m oneglyph`, which `torchrun -m oneglyph` needs."""

from oneglyph.cli import main

main()
