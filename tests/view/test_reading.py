"""Working through many findings: filters, links, Back, and taking one away. These tests share one audit."""

import re
import subprocess

import pytest

from tests.view.support import begin_audit, box, claim, facts, fits_a_phone, is_in_view, reload, texts

SIZES = {"shop/cart.py": 40, "shop/pay/card.py": 40, "tools/sync.py": 40}
FIX = "Save it first:\n```python\nif order:\n    save(order)\n```"


@pytest.fixture(scope="module")
def kept():
    return {}


@pytest.fixture
def shop(kept):
    """The session, its findings' ids by title, and its commit."""
    if not kept:
        kept["shop"] = audit_the_shop()
    return kept["shop"]


def audit_the_shop():
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["commit", "--allow-empty", "-m", "Begin"], ["rev-parse", "HEAD"]):
        commit = subprocess.check_output([*git, *words], text=True).strip()
    session, _ = begin_audit(SIZES, 60, scoring={"mode": "llm"}, ant_prompt={"objective": "Be brief."})
    first = [
        claim("Lost order", "shop/cart.py", 12, severity="critical", detail="Nothing saves it.", fix=FIX),
        claim("Lost total", "shop/cart.py", 20, severity="high"),
        claim("Stale price", "shop/cart.py", 3, severity="high"),
        claim("Lost refund", "shop/pay/card.py", 7, severity="high"),
        claim("Double charge", "shop/pay/card.py", 30, severity="critical"),
        *(claim(f"Typo {line}", "tools/sync.py", line, severity="low") for line in range(1, 31)),
    ]
    session.submit({"ant_id": "ANT-1-1", "findings": first})
    second = claim("Dropped basket", "shop/cart.py", 33, detail="The second way out skips `save`.")
    session.submit({"ant_id": "ANT-1-2", "findings": [second]})
    ids = {finding.title: finding.id for finding in session.findings().findings}
    session.update(
        findings={
            ids["Lost order"]: {"verdict": "confirmed", "reason": "No caller saves it."},
            ids["Dropped basket"]: {"verdict": "duplicate", "of": ids["Lost order"]},
            ids["Double charge"]: {"verdict": "refuted", "reason": "The key is reused."},
        }
    )
    return session, ids, commit


def listed(page):
    return texts(page, ".card .title")


def opened(page):
    return texts(page, ".card[open] .title")


def follow(page, fragment):
    page.goto(page.url.partition("#")[0] + fragment)


def test_every_filter_is_in_the_address_and_back_undoes_each(show, shop):
    page = show(shop[0])
    page.click(".chip[value=high]")
    for name in ("shop/", "cart.py"):
        page.click(f"#branches >> text={name}")
    page.type("#search", "lost t")

    assert page.url.endswith("#findings?severity=high&in=shop/cart.py&words=lost+t")
    reload(page)
    assert (listed(page), page.input_value("#search")) == (["Lost total"], "lost t")
    assert texts(page, "[aria-pressed=true]:is(.chip), [aria-pressed=true] .node") == [
        "open 1",
        "high 1",
        "cart.py",
    ]

    page.click(".tile:has-text('Cost')")
    assert listed(page) == ["Lost total"]
    page.go_back()
    page.go_back()
    assert (listed(page), page.input_value("#search")) == (["Stale price", "Lost total"], "")
    page.go_back()
    assert listed(page) == ["Stale price", "Lost total", "Lost refund"]


def test_severities_add_up_and_counts_follow_the_other_filters(show, shop):
    page = show(shop[0])

    for severity in ("high", "critical"):
        page.click(f".chip[value={severity}]")
    assert listed(page) == ["Lost order", "Stale price", "Lost total", "Lost refund"]

    follow(page, "#findings?severity=critical,high&in=shop/pay/")
    assert texts(page, "#groups .chip") == [
        *("open 1", "unchecked 1", "confirmed 0", "refuted 1"),
        *("critical 0", "high 1", "low 0"),
    ]
    page.click(".chip[value=high]")
    assert texts(page, "#findings-none button") == ["1 in refuted", "Clear the filters"]


def test_back_from_an_ant_finds_the_page_as_it_was_left(show, shop):
    session, ids, _ = shop
    a, b = ids["Typo 2"], ids["Typo 29"]
    page = show(session, f"#{a}?severity=low")
    page.click("#cards .more")
    page.click(f"#{b} .title")
    page.locator(f"#{b} .witness a").scroll_into_view_if_needed()
    address, place = page.url, box(page, f"#{b}")

    for come_back in (page.go_back, lambda: page.click("#answer-tab")):
        page.click(f"#{b} .witness a")
        assert page.is_visible("#ant-name")
        come_back()
        assert (page.url, opened(page), box(page, f"#{b}")) == (address, ["Typo 2", "Typo 29"], place)
        assert texts(page, f"#{b} :focus") == ["ANT-1-1"]

    assert address.endswith(f"#{b}?severity=low")
    reload(page)
    assert (opened(page), texts(page, ":focus .title")) == (["Typo 29"], ["Typo 29"])
    assert is_in_view(page, f"#{b} .title") and "Lost order" not in listed(page)


def test_a_search_says_which_state_has_its_match(show, shop):
    session, ids, _ = shop
    page = show(session)

    page.fill("#search", ids["Double charge"])
    page.click("#findings-none >> text=1 in refuted")

    assert opened(page) == ["Double charge"]


def test_a_link_to_what_is_not_there_says_so(show, shop):
    session, ids, _ = shop
    page = show(session, "#F-000000")
    assert (page.text_content("#notice"), opened(page)) == ("This page has no finding F-000000.", [])

    for fragment, what in [
        ("#5/ANT-9-9", "ant ANT-9-9"),
        ("#9999", "event 9999"),
        ("#graph", "section graph"),
    ]:
        follow(page, fragment)
        assert page.text_content("#notice") == f"This page has no {what}." and is_in_view(page, "#notice")

    follow(page, f"#{ids['Dropped basket']}")
    assert page.is_hidden("#notice") and opened(page) == ["Lost order"]


def test_a_merged_report_of_another_line_has_its_code_and_its_detail(show, shop):
    page = show(shop[0])

    assert texts(page, ".witness :is(mark, p)") == ["step_33()\n", "The second way out skips save."]
    assert "Dropped basket (shop/cart.py:33)" in facts(page, ".card[open]")["Found by"]


def test_a_finding_is_copied_whole_for_a_ticket(show, shop):
    session, ids, commit = shop
    page = show(session)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])

    page.click(".copy")

    page.wait_for_selector("text=Copied.")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert facts(page, ".card[open]")["Commit"] == commit
    assert re.split(r"\n\n## ", copied) == [
        f"# {ids['Lost order']}: Lost order\n\n- Severity: critical\n- State: confirmed, found by 2 ants\n"
        f"- Reason: No caller saves it.\n- Place: `shop/cart.py:12`\n- Commit: `{commit}`\n"
        "- Objective: Be brief. Find lost orders.",
        "Code\n\n```\n" + "".join(f"{' >'[n == 12]} {n:2} | step_{n}()\n" for n in range(8, 17)) + "```",
        "Detail\n\nNothing saves it.",
        "Fix\n\nSave it first:\n\n```\nif order:\n    save(order)\n```",
        "Other reports\n\nANT-1-2 at `shop/cart.py:33`: Dropped basket\n\nThe second way out skips `save`.\n",
    ]

    page.evaluate("delete Navigator.prototype.clipboard")  # As on a page that is served over plain HTTP.
    page.click(".copy")
    assert page.evaluate("String(getSelection())").strip() == copied.strip()


def test_selecting_a_findings_place_or_title_leaves_it_open(show, shop):
    page = show(shop[0])

    for selector, words in [(".place", "shop/cart.py:12"), (".title", "Lost order")]:
        edges = box(page, f".card {selector}")
        page.mouse.move(edges["left"] + 1, edges["top"] + 6)
        page.mouse.down()
        page.mouse.move(edges["right"] - 1, edges["top"] + 6)
        page.mouse.up()
        assert (page.evaluate("String(getSelection())").strip(), opened(page)) == (words, ["Lost order"])

    page.click(".card .place")
    assert opened(page) == ["Lost order"]
    page.click(".card .title")
    assert opened(page) == []


def test_on_a_phone_the_map_stays_in_view_with_the_list_that_it_narrows(show, shop):
    page = show(shop[0])
    assert fits_a_phone(page)

    for step, first in [("#branches >> text=tools/", "Typo 1"), ("#crumbs >> text=./", "Lost order")]:
        page.click(step)
        assert listed(page)[0] == first
        assert is_in_view(page, "#map") and is_in_view(page, ".card .title")
