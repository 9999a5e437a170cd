"""What the analyst is told."""

from swarm_es.domain.prompts.parts import MATERIAL, bullets, delivery, sections
from swarm_es.domain.state import State


def analyst_prompt(state: State, report: str, output_path: str | None) -> str:
    body = sections(
        Objective=state.objective,
        Feedback_from_the_user=bullets(state.feedback),
        What_the_colony_found=f"{MATERIAL}\n\n{report}",
        Your_result="A Markdown report: the best answer with its evidence and runners-up, if there is one; every "
        "open finding, the worst first, each with its place and its fix; and what remains unverified or unread. What "
        "is refuted, unsupported or dismissed is no finding. Claim nothing that the evidence does not support.",
    )
    opening = "You are the analyst of an ant colony that has finished its search. Write up what it found."
    return f"{opening} Change nothing.\n\n{body}{delivery(output_path)}"
