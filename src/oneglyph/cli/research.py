"""`train`, `train-part`, `evaluate` and `search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, cast

import typer

import oneglyph
from oneglyph.cli.options import (
    BoxesOption,
    ClosedOption,
    DirectionOption,
    FormatOption,
    ModelOption,
    open_key,
)
from oneglyph.cli.output import Format, progress_bar, show, tell
from oneglyph.errors import DataError, needs_extra
from oneglyph.tables import Row

if TYPE_CHECKING:
    from oneglyph.evaluation.protocols import ProtocolName

DataArgument = Annotated[
    str, typer.Argument(help="A folder of class folders, a folder with Omniglot, or: omniglot.")
]
RecipeOption = Annotated[
    str, typer.Option(metavar="NAME|FILE.toml", help="Such as quick, glyph, koch or se-resnet.")
]
SeedOption = Annotated[int, typer.Option(min=0, max=2**31)]
MoreOption = Annotated[
    str | None, typer.Option(metavar="FOLDER", help="Further class folders or zips of drawings.")
]
ReportOption = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Also write a page with charts.")
]


def train(
    data: DataArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file to write.")],
    recipe: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE.toml", help="By default quick on Omniglot, and fine-tune elsewhere."
        ),
    ] = None,
    model: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="The model to fine-tune.")
    ] = "glyph",
    more: MoreOption = None,
    seed: SeedOption = 0,
    steps: Annotated[int | None, typer.Option(min=1, help="Instead of the recipe's.")] = None,
) -> None:
    """Fine-tune a model on your pictures, or train a new one.

    After an interruption, the same command goes on where it stopped.
    """
    with needs_extra("train", "Training"):
        from oneglyph.training.loop import Progress
        from oneglyph.training.train import train as run

    with progress_bar() as bar:
        task = bar.add_task("reading the data", total=None)

        def on_step(progress: Progress) -> None:
            state = f"loss {progress.loss:.3f}"
            if progress.accuracy is not None:
                state += f", validation {progress.accuracy:.1%}"
            bar.update(task, description=state, completed=progress.step, total=progress.steps)
            if progress.has_just_validated:
                tell(f"step {progress.step}/{progress.steps}, {progress.seconds:.0f} s: {state}")

        run(
            data,
            out,
            recipe=recipe,
            model=model,
            more=more,
            seed=seed,
            steps=steps,
            on_step=on_step,
        )


def train_part(
    part: Annotated[Literal["ink", "finder", "judges"], typer.Argument(help="Which to train.")],
    data: DataArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")],
    more: MoreOption = None,
    seed: SeedOption = 0,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Instead of the usual steps, or judges' documents.")
    ] = None,
) -> None:
    """Train one of the shipped parts that find symbols, on pages made up from DATA and fonts."""
    with needs_extra("train", "Training"):
        from oneglyph.training.parts import train_part as run

    run(part, data, out, more=more, seed=seed, steps=steps)


def evaluate(
    data: DataArgument,
    protocol: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="official (the default on Omniglot), episodes (elsewhere), validation, "
            "all-drawers, verification or between-alphabets.",
        ),
    ] = None,
    way: Annotated[int, typer.Option(min=2, help="Classes in an episode.")] = 20,
    shot: Annotated[int, typer.Option(min=1, help="Examples of each class.")] = 1,
    seed: SeedOption = 0,
    report: ReportOption = None,
    key: Annotated[
        str | None,
        typer.Option(
            help="Transcribe with this key instead. DATA is then a truth.tsv, or its folder."
        ),
    ] = None,
    closed: ClosedOption = False,
    direction: DirectionOption = "ltr",
    boxes: BoxesOption = None,
    model: ModelOption = "glyph",
    form: FormatOption = Format.TABLE,
) -> None:
    """Measure a model's accuracy with a 95% interval, or a transcription's symbol error rate."""
    if key is not None:
        if protocol or report or (way, shot) != (20, 1):
            raise DataError("--key takes no --protocol, --way, --shot or --report")
        errors = oneglyph.symbol_errors(
            data, open_key(key, model), closed=closed, direction=direction, boxes=boxes
        )
        totals = {name: value for name, value in errors.to_json().items() if name != "by_file"}
        rate = {"symbol_error_rate": f"{errors.rate:.1%}"}
        show([errors.to_json()], form, for_csv=lambda _: totals, for_table=lambda _: totals | rate)
        return
    if closed or boxes or direction != "ltr":
        raise DataError(
            "--closed, --direction and --boxes are for transcriptions, which need --key"
        )
    name = cast("ProtocolName | None", protocol)  # `evaluate` checks it.
    result = oneglyph.evaluate(
        data, model=model, protocol=name, way=way, shot=shot, seed=seed, report=report
    )
    summary: Row = {"protocol": result.protocol, "task": result.task, "trials": result.trials}
    figures = {
        figure: estimate
        for figure in ("accuracy", "roc_auc", "equal_error_rate")
        if (estimate := getattr(result, figure))
    }
    columns = {
        f"{figure}_{part}".removesuffix("_value"): number
        for figure, estimate in figures.items()
        for part, number in estimate.to_json().items()
    }
    show(
        [result.to_json()],
        form,
        for_csv=lambda _: summary | columns,
        for_table=lambda _: summary | figures,
    )


def search(
    data: DataArgument,
    out: Annotated[Path, typer.Option(metavar="FILE.toml", help="For the best recipe.")] = Path(
        "best-recipe.toml"
    ),
    recipe: RecipeOption = "quick",
    trials: Annotated[int, typer.Option(min=1, help="In all, earlier ones included.")] = 30,
    steps: Annotated[int, typer.Option(min=1, help="In each trial.")] = 300,
    seed: SeedOption = 0,
    storage: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A shared database, instead of an SQLite file by --out."),
    ] = None,
    report: ReportOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Search for better settings of a recipe. The same command resumes the study."""
    with needs_extra("train", "The search"):
        from optuna.trial import FrozenTrial

        from oneglyph.training.search import search as run
        from oneglyph.training.search_report import describe

    def on_trial(trial: FrozenTrial) -> None:
        outcome = f"{trial.value:.1%}" if trial.state.name == "COMPLETE" else "pruned"
        tell(f"trial {trial.number}: {outcome} ({describe(trial)})")

    best = run(
        data,
        out,
        recipe=recipe,
        trials=trials,
        steps=steps,
        seed=seed,
        storage=storage,
        report=report,
        on_trial=on_trial,
    )
    row = {"recipe": str(out), "trial": best.number, "accuracy": round(best.value or 0, 4)}
    show([row], form)
