"""A hyper-parameter study as a page to look at."""

import warnings
from pathlib import Path

import optuna
from matplotlib.ticker import PercentFormatter
from optuna.importance import PedAnovaImportanceEvaluator, get_param_importances
from optuna.trial import FrozenTrial, TrialState

from oneglyph.evaluation.page import Page


def write_search_report(path: Path, study: optuna.Study) -> None:
    trials = [trial for trial in study.trials if trial.state.is_finished() and trial.value]
    complete = [trial for trial in trials if trial.state == TrialState.COMPLETE]
    page = Page(f"Search on {study.user_attrs['data']}")
    page.paragraph(
        f"{len(complete)} trials ran for all {study.user_attrs['steps']} steps and "
        f"{len(trials) - len(complete)} were pruned (grey lines, hollow marks). "
        f"The best reached {study.best_value:.2%} on validation."
    )

    with page.chart("Learning curves") as axes:
        for trial in trials:
            colour = "C0" if trial.state == TrialState.COMPLETE else "0.7"
            axes.plot(*zip(*trial.intermediate_values.items(), strict=True), ".-", color=colour)
        axes.set(xlabel="step", ylabel="validation accuracy")
        axes.yaxis.set_major_formatter(PercentFormatter(1))

    with page.chart("Optimiser and rate") as axes:
        for number, kind in enumerate(sorted({trial.params["optimiser"] for trial in trials})):
            own, colour = (
                [each for each in trials if each.params["optimiser"] == kind],
                f"C{number}",
            )
            fills = [colour if each.state == TrialState.COMPLETE else "none" for each in own]
            rates, values = [_rate(each) for each in own], [each.value or 0 for each in own]
            axes.scatter(rates, values, facecolors=fills, edgecolors=colour, label=kind)
        axes.set(xscale="log", xlabel="learning rate", ylabel="validation accuracy")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.legend()

    if len(complete) > 2:
        with warnings.catch_warnings(action="ignore"):
            shares = get_param_importances(study, evaluator=PedAnovaImportanceEvaluator())
        with page.chart("Which settings mattered") as axes:
            axes.barh(list(shares)[::-1], list(shares.values())[::-1])
            axes.set_xlabel("importance for reaching the best trials (PED-ANOVA)")
            axes.xaxis.set_major_formatter(PercentFormatter(1))

    page.heading("The best trials")
    best = sorted(complete, key=lambda trial: trial.value or 0, reverse=True)[:10]
    page.table(
        ["Trial", "Accuracy", "Settings"],
        ([str(trial.number), f"{trial.value:.2%}", describe(trial)] for trial in best),
    )
    page.write(path)


def describe(trial: FrozenTrial) -> str:
    return ", ".join(
        f"{name} {value:.2g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in trial.params.items()
    )


def _rate(trial: FrozenTrial) -> float:
    return float(trial.params[f"rate ({trial.params['optimiser']})"])
