"""From a page to its lines, their symbols and a transcription."""
