"""What the scorer is shown, and what it is asked."""

from collections.abc import Container, Sequence
from typing import Any

from swarm_es.domain.config import as_list
from swarm_es.domain.findings.check import flagged
from swarm_es.domain.findings.claims import evidence_of
from swarm_es.domain.findings.ledger import Entry, Ledger
from swarm_es.domain.findings.outline import without_self_scores
from swarm_es.domain.findings.records import CheckedReport
from swarm_es.domain.prompts.ant import OBJECTIVE
from swarm_es.domain.prompts.parts import MATERIAL, bullets, delivery, quoted, sections
from swarm_es.domain.state import State

_NEARBY = 10
_VERDICTS = """\
{<id>: {"verdict": "confirmed"|"refuted"|"duplicate", "severity": "critical"|"high"|"medium"|"low", \
"reason": <one sentence>}}
- confirmed: the problem is real, and bears on the objective. Look at more of the code if you can and need to.
- refuted: the code does not do what is claimed, or it does no harm. Say what shows that.
- duplicate: one fix would mend both it and another finding, listed or known. Add "of": <that one's id>.
- If some of a finding's numbered reports are of a different problem, add "split": [<their numbers>]."""


def finding_to_judge(
    ledger: Ledger, entry: Entry, first: CheckedReport, asked: Container[str]
) -> dict[str, Any]:
    """One finding, with the code around it and the findings nearby that are not `asked` about."""
    claim, spot = first.claim, first.spot
    known = [
        other
        for other in ledger.entries_in([entry.file])
        if (entry.file or other.node == entry.node) and other.has_code and other.id not in asked
    ]
    known.sort(key=lambda other: abs((other.line or 0) - (entry.line or 0)))
    mentions = [ledger.reports[number] for number in entry.reports]
    return {
        "id": entry.id,
        "title": entry.title,
        "severity": entry.severity,
        "file": entry.file,
        "node": entry.node,
        "line": entry.line,
        "quote": claim.quote,
        "detail": claim.detail,
        "from_summary": first.from_summary,
        "code": "\n".join(f"{number}| {line}" for number, line in enumerate(spot.code, spot.code_from)),
        "reports": [
            {"number": number, "ant_id": one.ant_id, "title": one.title, "line": one.line}
            for number, one in enumerate(mentions, 1)
        ],
        "nearby": [
            {"id": other.id, "title": other.title, "line": other.line, "state": other.state}
            for other in known[:_NEARBY]
        ],
    }


def results_to_score(state: State) -> list[dict[str, Any]]:
    """What the ants handed in, by chosen keys: their notes and metadata often repeat their self scores."""
    return [
        {
            "ant_id": name,
            "path": state.space.names(result.path),
            "candidate_solution": without_self_scores(result.body.get("candidate_solution")),
            "evidence": flagged(
                without_self_scores(evidence_of(result.body)), state.ledger.not_found.get(name, ())
            ),
        }
        for name, result in state.results.items()
    ]


def scorer_prompt(state: State, findings: Sequence[dict[str, Any]], output_path: str | None) -> str:
    rubric = state.config.scoring.rubric or "How well does the finding meet the objective, and does it hold?"
    shape = (
        f'One JSON object, with an entry for every ant:\n{{"iteration": {state.iteration}, "scores": '
        '{<ant id>: {"verified_score": <0 to 1>, "rationale": <one sentence>}}}'
    )
    if findings:
        shape += f'\nJudge each finding too, under the key "findings": {_VERDICTS}'
    body = sections(
        Objective=state.objective or OBJECTIVE,
        Feedback_from_the_user=bullets(state.round.feedback if state.round else ()),
        Rubric=rubric if isinstance(rubric, str) else quoted(rubric),
        Evidence_that_was_asked_for=bullets(as_list(state.config.ant_prompt.evidence_requirements)),
        Results="\n".join([MATERIAL, *map(quoted, results_to_score(state))]),
        Findings="\n\n".join([MATERIAL, *map(_in_prompt, findings)]) if findings else "",
        Your_result=shape,
    )
    opening = "You are the scorer of an ant colony. Check each result against its evidence, and score it."
    return f"{opening} Change nothing.\n\n{body}{delivery(output_path)}"


def _in_prompt(finding: dict[str, Any]) -> str:
    """The code has its line numbers, so nothing in it can pass for a part of the prompt."""
    reports = finding["reports"]
    shown = {key: finding[key] for key in ("id", "title", "severity", "file", "node", "line", "detail")}
    shown |= {"reports": reports} if len(reports) > 1 else {"ant_id": reports[0]["ant_id"]}
    if finding["from_summary"]:
        shown["detail"] = "see its ant's result"
    shown["known_nearby"] = finding["nearby"]
    return f"{quoted({key: value for key, value in shown.items() if value})}\n{finding['code']}".rstrip()
