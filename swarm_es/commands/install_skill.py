"""`skill install`: copying the skill into a project."""

import glob
import os

from swarm_es.disk import files
from swarm_es.disk.layout import StrPath
from swarm_es.domain import documents
from swarm_es.domain.errors import Refused
from swarm_es.domain.records import SKILL
from swarm_es.domain.replies import Written
from swarm_es.observe.json_files import read_json_file
from swarm_es.projections.render import as_json
from swarm_es.skill import SKILL_FOLDER

_MANIFEST = ".installed.json"


def install(folder: StrPath = ".") -> Written:
    """`folder` is a project, its skills folder, or the skill's own. Only files of ours, unedited, are replaced."""
    target = os.path.abspath(folder)
    below = {SKILL: (), "skills": (SKILL,), ".claude": ("skills", SKILL)}
    target = os.path.join(target, *below.get(os.path.basename(target), (".claude", "skills", SKILL)))
    names = sorted(
        name.replace(os.sep, "/") for name in glob.glob("**/*.md", root_dir=SKILL_FOLDER, recursive=True)
    )
    shipped = {name: files.read(os.path.join(SKILL_FOLDER, name)) or b"" for name in names}
    installed = read_json_file(os.path.join(target, _MANIFEST), _MANIFEST).document or {}
    strangers = [
        name
        for name in names
        if not _may_replace(os.path.join(target, name), shipped[name], installed.get(name))
    ]
    if strangers:
        message = (
            f"Nothing was installed: {target} has files that swarm-es did not write, or that were edited "
            f"since: {documents.listing(strangers)}. Move them away, or install elsewhere."
        )
        raise Refused("files_in_the_way", message, "swarm-es skill install DIR", files=strangers)
    written = [name for name in names if files.replace_if_changed(os.path.join(target, name), shipped[name])]
    digests = {name: documents.digest(data) for name, data in shipped.items()}
    files.replace_if_changed(os.path.join(target, _MANIFEST), as_json(digests))
    return Written(command="skill", folder=target, written=tuple(written))


def _may_replace(path: str, shipped: bytes, installed_digest: object) -> bool:
    present = files.read(path)
    if present is None:
        return not os.path.islink(path)
    return present == shipped or documents.digest(present.replace(b"\r\n", b"\n")) == installed_digest
