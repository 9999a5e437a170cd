"""Seeded damage to JSON documents and to bytes."""

import json
from copy import deepcopy
from random import Random

# As text, since `json.dumps` would refuse or tidy many of them.
HOSTILE = (
    *("null", "true", "false", "0", "-1", "1", "2", "0.5", "-0.0", "1e-320", "1e9", "1e308", "1e999"),
    *("NaN", "-Infinity", str(2**63), str(-(2**64)), "9" * 400, "9" * 5000),
    *('""', '" "', '"a"', '"0.5"', '"nan"', '"inf"', '"a::b"', '"\\u0000"', '"\\udc87"', '"\\u2028"'),
    *('"测试"', '"²"', '"../.."', '"{"', '"%s {0} \\\\"', '"\\u001b[2J[/bold]"', '"' + "x" * 5000 + '"'),
    *('"*"', '"**"', '"["', '"!a"', '"[z-a]"', '"{1..99999}"', '"~\\u0000"'),
    *('"ANT-1-1"', '"ANT-1-2"', '"ANT-0-0"', '"ANT-9-1"', '"active"', '"completed"', '"abandoned"', '"llm"'),
    *('"0001-01-01T00:00:00+14:00"', '"9999-12-31T23:59:59-12:00"', '"9999-12-31T23:59:59Z"', '"2026-13-01"'),
    *("[]", "[[]]", "[null]", '["a"]', '["a", "a"]', '[["a", "b"]]', '[["a"]]', "[{}]", "[1, 2]"),
    *("{}", '{"": {}}', '{"a": 1e-320}', '{"a": null}', '{"\\udc87": 1}', '{"summary": []}'),
    *("[" * depth + "]" * depth for depth in (97, 101, 5000)),
)


def _places(container):
    for key in container if isinstance(container, dict) else range(len(container)):
        yield container, key
        if isinstance(container[key], dict | list):
            yield from _places(container[key])


def _hostile(instead_of, chance):
    """Half the time of the same type, so that it gets past the first check and into the code behind it."""

    def kind(text):
        return "number" if text[0] in "-0123456789" else text[0]

    alike = [text for text in HOSTILE if kind(text) == kind(json.dumps(instead_of))]
    return chance.choice(alike if chance.random() < 0.5 else HOSTILE)


def reshaped(document, chance: Random) -> bytes:
    """Mostly still JSON, with one or two values replaced, dropped or moved to another key."""
    top, inserts = [deepcopy(document)], {}
    for number in range(chance.choice((1, 1, 2))):
        container, key = chance.choice(list(_places(top)))
        change = chance.random()
        if container is top or change < 0.8:
            inserts[f'"<{number}>"'], container[key] = _hostile(container[key], chance), f"<{number}>"
        elif change < 0.9 or isinstance(container, list):
            del container[key]
        else:
            container[chance.choice(("", "_", "a.b", "\udc87", key.upper()))] = container.pop(key)
    text = json.dumps(top[0], separators=(",", ":"))
    for mark, insert in inserts.items():
        text = text.replace(mark, insert)
    return text.encode()


def mangled(data: bytes, chance: Random) -> bytes:
    """As a bad disk, an editor or a careless tool might leave them."""
    at, other = sorted(chance.randrange(len(data)) for _ in range(2))
    lines = data.splitlines(keepends=True)
    line = chance.randrange(len(lines))
    return chance.choice(
        (
            data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :],
            data[:at] + chance.choice((b"\n", b"\0", b"\xff", b'"', b"{", b"\\")) + data[at:],
            data[:at],
            data[at:],
            data[:at] + data[other:],
            data[:at] + bytes(other - at) + data[other:],
            data + chance.randbytes(40),
            b"".join(lines[:line] + lines[line + 1 :]),
            b"".join(lines[: line + 1] + lines[line:]),
            data.replace(b"\n", b"\r\n"),
            data.decode(errors="replace").encode(chance.choice(("utf-8-sig", "utf-16", "utf-32"))),
        )
    )


def spoiled(document, chance: Random) -> bytes:
    if chance.random() < 0.8:
        return reshaped(document, chance)
    return mangled(json.dumps(document, indent=1).encode(), chance)
