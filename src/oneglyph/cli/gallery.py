"""`gallery add`, `list`, `rename`, `remove` and `export`, and the history."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import oneglyph
from oneglyph.cli.options import DirectionOption, FormatOption, ModelOption
from oneglyph.cli.output import Format, show, tell, tracked
from oneglyph.errors import GalleryError
from oneglyph.pictures.folders import find_pictures
from oneglyph.tables import Row

app = typer.Typer(help="Keep labelled examples in one file.", no_args_is_help=True)

GalleryArgument = Annotated[Path, typer.Argument(metavar="GALLERY", help="The gallery file.")]
StepArgument = Annotated[int, typer.Argument(help="Its number: see `history GALLERY`.")]


@app.command()
def add(
    path: GalleryArgument,
    sources: Annotated[list[str], typer.Argument(help="Key folders, or single pictures.")],
    label: Annotated[
        str | None, typer.Option(help="Give all the pictures this label, whatever their names.")
    ] = None,
    sheet: Annotated[
        str | None,
        typer.Option(
            metavar="LABELS",
            help="Cut the examples from a sheet. These labels, with spaces between, name its "
            "symbols in reading order, or its lines.",
        ),
    ] = None,
    direction: DirectionOption = "ltr",
    model: ModelOption = "glyph",
    form: FormatOption = Format.TABLE,
) -> None:
    """Add examples, creating the gallery if needed."""
    from oneglyph.gallery.key_folders import labelled_pictures
    from oneglyph.gallery.labels import new_label
    from oneglyph.pictures.decoding import Picture

    if sheet is not None and (label is not None or len(sources) > 1):
        raise GalleryError("--sheet takes one sheet, and no --label")
    gallery = oneglyph.Gallery.open(path, model=model)
    labelled: list[tuple[str, Picture]] = []
    for source in sources:
        if not Path(source).exists():
            raise GalleryError(f"{source}: no such file or folder")
        if sheet is not None:
            labelled += oneglyph.cut_key(source, sheet.split(), gallery.model, direction=direction)
        elif label is not None:
            labelled += [(new_label(label), picture) for picture in find_pictures([source])]
        elif Path(source).is_dir():
            labelled += labelled_pictures(source, gallery.model)
        else:
            labelled.append((Path(source).stem, source))
    if not labelled:
        raise GalleryError(f"no pictures in {', '.join(sources)}")
    # Nothing is printed until all is saved, or a closed pipe would end the addition early.
    additions: list[oneglyph.Addition] = []
    try:
        additions.extend(tracked(gallery.add_each(labelled), "adding", lambda: len(labelled)))
    finally:
        added = sum(each.added for each in additions)
        unusable = sum(each.error is not None for each in additions)
        counts = {
            "there already": len(additions) - added - unusable,
            "unusable": unusable,
            "not reached": len(labelled) - len(additions),
        }
        if additions:
            tell(", ".join([f"{added} added", *(f"{n} {what}" for what, n in counts.items() if n)]))
    show((each.to_json() for each in additions), form, for_table=_summary)
    raise typer.Exit(1 if unusable else 0)


@app.command("list")
def list_labels(
    path: GalleryArgument,
    label: Annotated[str | None, typer.Argument(help="List this label's examples.")] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List the labels, or the examples of one."""
    gallery = _existing(path)
    if label is None:
        show(({"label": name, "examples": count} for name, count in gallery.labels.items()), form)
    elif examples := gallery.examples(label):
        show(map(asdict, examples), form)
    else:
        raise GalleryError(f"{path} has no label {label!r}")


@app.command()
def rename(
    path: GalleryArgument,
    old: str,
    new: str,
    merge: Annotated[bool, typer.Option("--merge", help="Join OLD to an existing NEW.")] = False,
) -> None:
    """Give a label another name, also on the symbols that were confirmed with it."""
    _existing(path).rename(old, new, merge=merge)
    tell(f"renamed {old!r} to {new!r}")


@app.command()
def remove(
    path: GalleryArgument,
    label: str,
    example: Annotated[
        int | None,
        typer.Option(
            metavar="ID", min=1, max=2**62, help="Only this one: see `list GALLERY LABEL`."
        ),
    ] = None,
) -> None:
    """Remove a label with its examples, or one example."""
    tell(f"removed {_existing(path).remove(label, example=example)} example(s) of {label!r}")


@app.command()
def export(
    path: GalleryArgument, folder: Annotated[Path, typer.Argument(help="A new or empty folder.")]
) -> None:
    """Write the original pictures to a folder that works as a key."""
    tell(f"wrote {_existing(path).export(folder)} picture(s) to {folder}")


@app.command()
def history(path: GalleryArgument, form: FormatOption = Format.TABLE) -> None:
    """List every change to the gallery and its pages, the latest last."""
    show(
        map(asdict, _existing(path).history.steps()),
        form,
        for_table=lambda row: {
            "step": row["id"],
            "change": row["description"] + " (undone)" * row["is_undone"],
        },
    )


@app.command()
def undo(path: GalleryArgument, step: StepArgument) -> None:
    """Take back the latest change."""
    tell(f"undone: {_existing(path).history.undo(step).description}")


@app.command()
def redo(path: GalleryArgument, step: StepArgument) -> None:
    """Make the change that was last undone again."""
    tell(f"redone: {_existing(path).history.redo(step).description}")


@app.command()
def forget(path: GalleryArgument) -> None:
    """Erase the history and all that was removed, as before passing the file on."""
    _existing(path).history.forget()
    tell("erased the history and all removed pictures")


def _existing(path: Path) -> "oneglyph.Gallery":
    if not path.exists():
        raise GalleryError(f"{path}: no such gallery file")
    return oneglyph.Gallery.open(path)


def _summary(row: Row) -> Row:
    outcome = "added" if row["added"] else "there already"
    if row["resembles"]:
        outcome += f", but it looks just like an example of {row['resembles']!r}"
    return {"picture": row["path"], "label": row["label"], "outcome": row["error"] or outcome}
