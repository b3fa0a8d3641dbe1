"""The experiments for a test that always fails: was it red on the base, and if not, which commit broke it?"""

from collections.abc import Sequence
from functools import partial

from agent.domain.diagnosis import Kind
from agent.triage.bisection import Bisection, Culprit, fetch_range
from agent.triage.past import Company, Past
from agent.triage.present import Present
from agent.triage.sighting import State
from agent.triage.suspect import RUNS, Suspect


def explain_failing(present: Present, base: str) -> None:
    failing = [suspect for suspect in present.open if all(suspect.alone or suspect.among)]
    for suspect in failing:
        if not all(suspect.among):
            _conclude_needy(suspect)
    steady = [suspect for suspect in failing if suspect.verdict is None]
    _compare(present, base, [suspect for suspect in steady if suspect.selectable], "none")
    _compare(present, base, [suspect for suspect in steady if not suspect.selectable], "all")


def _compare(present: Present, base: str, suspects: Sequence[Suspect], company: Company) -> None:
    if not suspects:
        return
    past = Past(present.lab, present.probe, present.head, [suspect.case for suspect in suspects], company)
    on_base = {suspect: past.state(suspect.case, base, any_failure=True) for suspect in suspects}
    hung = any(seen.completed.timed_out for seen in past.latest)
    if past.latest and not hung:
        past.limit = 30 + 5 * max(seen.completed.seconds for seen in past.latest)
    for suspect, state in on_base.items():
        _conclude(suspect, state, hung=hung)
    red = [suspect for suspect, state in on_base.items() if state is State.FAILED]
    if company == "none" and not hung:
        _look_again_in_company(present, base, [suspect for suspect in red if not suspect.case.failed_to_load])

    broken = [suspect for suspect in suspects if suspect not in red and suspect.kind is Kind.REGRESSION]
    if broken:
        present.lab.say(f"bisecting {base[:12]}..{present.head[:12]}")
        fetch_range(present.lab.repo, base, present.head)
    for index, suspect in enumerate(broken):
        past.tests = [other.case for other in broken[index:]]
        bisection = Bisection(present.lab.repo, base, partial(past.state, suspect.case), on_base=on_base[suspect])
        _name_culprit(present, suspect, on_base[suspect], bisection.culprit(present.head))


def _conclude(suspect: Suspect, on_base: State, *, hung: bool) -> None:
    """A sign of an outage gives way only to a test that steadily fails here and passes on the base."""
    outage = suspect.outage
    # The sandbox has no network, so a test that asserts there is one fails on every commit.
    is_meant = outage and (outage.certain or (outage.finds_no_network and on_base is State.FAILED))
    if outage and is_meant and on_base is not State.PASSED:
        suspect.conclude_outage(outage)
    elif hung and on_base is not State.PASSED:
        suspect.conclude(Kind.UNDETERMINED, "It does not end in time on the base either. Raise `triage_minutes`.")
    elif on_base is State.FAILED and suspect.selectable and suspect.outage_here:
        suspect.conclude_unreachable(suspect.outage_here)
    elif on_base is State.FAILED:
        suspect.conclude(Kind.PREEXISTING, f"{_steadily(suspect)}, and fails on the base too.")
    else:
        suspect.conclude(
            Kind.REGRESSION, f"{_contrast(suspect, on_base)} The time ran out before the commit was found."
        )


def _look_again_in_company(present: Present, base: str, suspects: Sequence[Suspect]) -> None:
    """A test that needs an earlier one fails alone on every commit, which does not make it red on the base."""
    company: Company = "all" if present.wholes else "file"
    suspects = [suspect for suspect in suspects if suspect.kind is Kind.PREEXISTING]
    past = Past(present.lab, present.probe, present.head, [suspect.case for suspect in suspects], company)
    needy = [suspect for suspect in suspects if past.state(suspect.case, base, any_failure=True) is State.PASSED]
    if needy and company == "file":
        seen = present.run([*dict.fromkeys(suspect.case.file or suspect.case for suspect in needy)])
        for suspect in needy:
            suspect.record(seen, alone=False)
            if not all(suspect.among):
                _conclude_needy(suspect)
    _compare(present, base, [suspect for suspect in needy if all(suspect.among)], company)


def _name_culprit(present: Present, suspect: Suspect, on_base: State, culprit: Culprit | None) -> None:
    contrast = _contrast(suspect, on_base)
    if culprit is None:
        suspect.conclude(Kind.REGRESSION, f"{contrast} The commits in between are not in this checkout.")
    elif on_base is State.UNUSABLE and not culprit.follows_good:
        suspect.conclude(Kind.PREEXISTING, f"{_steadily(suspect)}, and has not built or passed since the base.")
    else:
        subject = present.lab.repo.git("log", "-1", "--format=%s", culprit.commit).decode(errors="replace").strip()
        doubt = ", or with one just before it that does not build" if culprit.suspects else ""
        why = f'{contrast} It broke with the commit "{subject[:200]}"{doubt}.'
        suspect.conclude(Kind.REGRESSION, why, culprit=culprit.commit, suspects=culprit.suspects)


def _conclude_needy(suspect: Suspect) -> None:
    suspect.conclude(Kind.ORDER_DEPENDENT, "It fails alone and passes among the other tests, so it needs one of them.")


def _contrast(suspect: Suspect, on_base: State) -> str:
    words = {State.PASSED: "passes on the base", State.ABSENT: "does not run on the base"}
    return f"{_steadily(suspect)}, and {words.get(on_base, 'the base does not build')}."


def _steadily(suspect: Suspect) -> str:
    runs = len(suspect.outcomes)
    few = " (too few to rule out a flake)" if runs < RUNS and suspect.selectable else ""
    return f"It failed {runs} of {runs} runs{few}"
