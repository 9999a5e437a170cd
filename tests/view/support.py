"""What the tests of both pages need. It avoids locators, whose helpers take longer to load than the page."""

from swarm_es import Session
from tests.support import config, write

HOSTILE = "</script><img src=x onerror=document.title='hacked'><b id=evil>$(x) ${data} $policy [bold]<!--"

END = "#999999"
"""The replay, at its last event."""


def claim(title, file, line, **more):
    return {"title": title, "file": file, "line": line, "quote": f"step_{line}()", **more}


def begin_audit(sizes, lines_per_ant=1500, **sections):
    for name, n_lines in sizes.items():
        write(name, "".join(f"step_{line}()\n" for line in range(1, n_lines + 1)))
    swarm = {"goal": "findings", "lines_per_ant": lines_per_ant}
    session = Session.create("run", config(sizes, swarm=swarm, **sections), task="Find lost orders.")
    return session, session.select().assignments


def wait_until_drawn(page):
    page.evaluate(
        "async () => { while (document.getElementById('loading')) await new Promise(requestAnimationFrame) }"
    )


def texts(page, selector):
    return page.evaluate("all => [...document.querySelectorAll(all)].map(node => node.textContent)", selector)


def reload(page):
    page.reload()
    wait_until_drawn(page)


def tiles(page):
    return dict(zip(texts(page, ".tile small"), texts(page, ".tile b"), strict=True))


def facts(page, place):
    return dict(zip(texts(page, f"{place} dt"), texts(page, f"{place} dd"), strict=True))


def box(page, selector):
    """Where it is in the window."""
    return page.evaluate("one => document.querySelector(one).getBoundingClientRect().toJSON()", selector)


def is_in_view(page, selector):
    """Whether it is what a tap on its middle would hit."""
    return page.evaluate(
        """one => {
          const node = document.querySelector(one);
          const { x, y, width, height } = node.getBoundingClientRect();
          return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }""",
        selector,
    )


def fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    return page.evaluate("document.documentElement.scrollWidth") == 390
