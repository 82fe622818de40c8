from typing import Any

from ._jobs import run
from ._kinds import several, take
from ._messages import Error
from ._options import Progress, lists_options


@lists_options("evaluate")
def evaluate(
    truth: Any,
    *,
    probability: Any = None,
    labels: Any = None,
    axes: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Scores a probability or labels against the truth, and returns what `stackseg evaluate` prints as JSON.

    Args:
        truth: True labels, or a list of such, whose pixels are pooled.
        probability: Of the `foreground`, or with a last axis for the classes.
        labels: In place of a probability.
        axes: Of the result, if its channels aren't last.
        progress: As for `train`.
    """
    if (probability is None) == (labels is None):
        raise Error("give the result to score as either probability= or labels=.")
    keyword, scored = ("labels", labels) if probability is None else ("probability", probability)
    truths, results = [], []
    for suffix, one_truth, one_result in several("truth", truth, scored):
        truths.append(take(one_truth, f"the truth{suffix}", like=axes and axes.replace("c", ""), channels=1))
        results.append(take(one_result, f"the result{suffix}", axes, like=truths[-1].volume.axes.replace("c", "")))
    return run("evaluate", keyword, results, {**options, "truth": truths}, progress=progress).report
