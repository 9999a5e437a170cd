"""Putting the template, the style, the scripts and the data into one file."""

import gzip
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from string import Template

import msgspec

from swarm_es.projections.view.overview import Overview
from swarm_es.projections.view.replay import Replay

# They become one module, in this order, so each may use what the earlier ones define.
_SCRIPTS = (
    "dom",
    "data",
    *(
        f"answer/{name}"
        for name in ("address", "card", "findings", "tree", "best", "cost", "audit", "answer")
    ),
    *(f"replay/{name}" for name in ("moment", "slider", "lifecycle", "graph", "curves", "bars")),
    *(f"replay/{name}" for name in ("ant", "log", "audit", "moves")),
    "main",
)
_STYLES = ("page", "answer", "replay")


def render(overview: Overview, replay: Replay) -> bytes:
    style = "\n".join(_read(f"styles/{name}.css") for name in _STYLES)
    script = "\n".join(_read(f"scripts/{name}.js") for name in _SCRIPTS)
    data = msgspec.json.encode({"overview": overview, "replay": replay})
    # As base64, no text of a user's ever meets the HTML parser.
    packed = b64encode(gzip.compress(data, compresslevel=6, mtime=0)).decode()
    template = Template(_read("template.html"))
    return template.substitute(
        policy=_policy(style, script), style=style, script=script, data=packed
    ).encode()


def _read(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")


def _policy(style: str, script: str) -> str:
    """Only this style and this script apply, nothing is fetched, and no string can be turned into markup."""
    return (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    )


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
