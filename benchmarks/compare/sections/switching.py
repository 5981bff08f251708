"""What a change of mode costs."""

from dataclasses import replace

from benchmarks.compare.data import Fitted, encode, questions, spliced_cases, table_policy
from benchmarks.compare.page import Run, Section, Target, duration, table
from benchmarks.compare.peers import ScikitLearn
from benchmarks.compare.world import judge_afresh
from benchmarks.measure import best_time, race

_MODES = ("approach", "climb")
_SWITCHES = 200


def measure(run: Run) -> Section:
    sizes = sorted({run.size(size) for size in (1000, 10_000, 100_000)})
    times = {size: _times(size) for size in sizes}
    first, last = times[sizes[len(sizes) // 2]], times[sizes[-1]]
    factors = [own["scikit-learn refit"] / own["Rebuild"] for own in times.values()]
    growth, more = last["Rebuild"] / first["Rebuild"], sizes[-1] / sizes[len(sizes) // 2]
    lines = {name: [(size, own[name] * 1e3) for size, own in times.items()] for name in last}
    return Section(
        "A switch of mode",
        [
            "On simulated strike reports, each spliced from two real ones. A rebuild sums the "
            "stored hypervectors of all cases into one mode's prototypes. scikit-learn refits "
            "LinearSVC on vectors that it has already made.",
            table(
                ["Cases", *last, "Refit ÷ rebuild"],
                (
                    [f"{size:,}", *map(duration, own.values()), f"{factor:.0f}"]
                    for (size, own), factor in zip(times.items(), factors, strict=True)
                ),
            ),
            run.plot(
                "switching",
                "The cost of a switch",
                lines,
                xlabel="Cases",
                ylabel="Milliseconds",
                xscale="log",
                yscale="log",
            ),
        ],
        [
            Target(
                "A switch to a cached mode",
                "At most the cost of judging one incident",
                f"{last['Cached switch'] / last['Judging one']:.3f} of it",
                last["Cached switch"] <= last["Judging one"],
            ),
            Target(
                f"A rebuild from stored hypervectors, {sizes[-1]:,} cases",
                "20 times faster than scikit-learn refits",
                f"{factors[-1]:.0f} times ({factors[0]:.0f} with {sizes[0]:,} cases)",
                factors[-1] >= 20,
            ),
            Target(
                "The growth of a rebuild",
                "Linear in cases",
                f"{growth:.1f} times for {more:.0f} times the cases",
                growth <= 1.2 * more,
            ),
        ],
    )


def _times(size: int) -> dict[str, float]:
    cases = list(spliced_cases(size))
    fitted = Fitted.of(encode(cases), table_policy("wildlife-strikes"))
    cached = fitted.model()
    transient = replace(fitted, policy=table_policy("wildlife-strikes", strategy="transient"))
    rebuilding = transient.model().prototypes
    asked = [one._replace(mode=_MODES[0]) for one in questions(cases[:_SWITCHES])]
    scikit = ScikitLearn(cases)
    times = race(
        {
            "Cached switch": lambda: [cached.prototypes.get(m) for m in _MODES * (_SWITCHES // 2)],
            "Judging one": lambda: judge_afresh(cached, ([one] for one in asked)),
            "Rebuild": lambda: [rebuilding.get(mode).gains for mode in _MODES],
        }
    )
    counts = (_SWITCHES, len(asked), len(_MODES))
    each = {name: times[name] / count for name, count in zip(times, counts, strict=True)}
    return each | {"scikit-learn refit": best_time(scikit.refit, 3 if size < 50_000 else 1)}
