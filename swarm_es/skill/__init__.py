"""The `team-swarm` skill: the coordinator's and workers' instructions, as package data."""

import os

SKILL_FOLDER = os.path.dirname(os.path.abspath(__file__))
ROLES = ("ant", "scorer", "analyst")


def role_file(root: str | os.PathLike[str], role: str) -> str:
    return os.path.join(root, "roles", role, "role.md")
