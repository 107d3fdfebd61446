"""From a page's pixels to its regions, lines and proposed symbols. It knows no key."""
