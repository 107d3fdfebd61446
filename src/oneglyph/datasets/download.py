"""Fetch Omniglot from its authors' repository."""

from pathlib import Path

from oneglyph.errors import DataError, needs_extra
from oneglyph.files import cache_folder

UPSTREAM = (
    "https://raw.githubusercontent.com/brendenlake/omniglot/"
    "057f034baf2ecb8530bc5710e5a23584d2a519cc/python/"
)
CHECKSUMS = {
    "images_background.zip": "md5:68d2efa1b9178cc56df9314c21c6e718",
    "images_evaluation.zip": "md5:6b91aef0f799c5bb55b94e3f2daec811",
    "one-shot-classification/all_runs.zip": "md5:e8996daecdf12afeeb4a53a179f06b19",
}


def download_omniglot() -> Path:
    """Return the folder with Omniglot's zips, fetching those that the cache lacks."""
    with needs_extra("train", "Downloading Omniglot"):
        import pooch

    folder = cache_folder() / "omniglot"
    for name, checksum in CHECKSUMS.items():
        try:
            pooch.retrieve(UPSTREAM + name, checksum, fname=Path(name).name, path=folder)
        except (OSError, ValueError) as error:
            raise DataError(
                f"cannot download {name}; put Omniglot's zips in a folder and name that instead "
                f"({error})"
            ) from error
    return folder
