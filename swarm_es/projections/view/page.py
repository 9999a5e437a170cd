"""Putting the template, the style, the scripts and the data into one file."""

import gzip
from base64 import b64encode
from hashlib import sha256
from importlib import resources
from string import Template

import msgspec

from swarm_es.projections.view.data import PageData

# They become one module, in this order, so each may use what the earlier ones define.
_SCRIPTS = ("dom", "session", "header", "lifecycle", "graph", "curves", "bars", "ant", "log", "audit", "main")


def render(data: PageData) -> bytes:
    style = _read("style.css")
    script = "\n".join(_read(f"scripts/{name}.js") for name in _SCRIPTS)
    # As base64, no text of a user's ever meets the HTML parser.
    packed = b64encode(gzip.compress(msgspec.json.encode(data), compresslevel=6, mtime=0)).decode()
    template = Template(_read("template.html"))
    return template.substitute(
        policy=_policy(style, script), style=style, script=script, data=packed
    ).encode()


def _read(name: str) -> str:
    return resources.files("swarm_es.projections.view").joinpath(name).read_text(encoding="utf-8")


def _policy(style: str, script: str) -> str:
    """Only this style and this script apply, nothing is fetched, and no string can be turned into markup."""
    return (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    )


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
