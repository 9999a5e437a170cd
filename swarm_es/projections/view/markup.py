"""A model's Markdown as a tree of plain elements. Its HTML stays text, and nothing in it links or loads."""

from collections.abc import Callable, Iterable

Part = str | tuple[str, dict[str, str], list["Part"]]
"""A text, or an element: its tag, attributes and children."""

_HEADINGS = {"h1": "h3", "h2": "h4"}  # They go below the page's own.


def parse(markdown: str, shown: Callable[[str], str]) -> list[Part]:
    """Every piece of text goes through `shown`."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    def parts(parent: SyntaxTreeNode) -> list[Part]:
        return [part for node in parent.children for part in convert(node)]

    def convert(node: SyntaxTreeNode) -> Iterable[Part]:
        match node.type:
            case "text":
                return [shown(node.content)]
            case "softbreak":
                return [" "]
            case "code_inline":
                return [("code", {}, [shown(node.content)])]
            case "fence" | "code_block":
                return [("pre", {}, [shown(node.content)])]
            case "link" | "image" if node.markup != "autolink":
                return [*parts(node), shown(f" ({node.attrs.get('href') or node.attrs.get('src', '')})")]
            case "em" | "strong" if "_" in node.markup:  # More often `__init__.py` than emphasis.
                return [node.markup, *parts(node), node.markup]
            case "heading":
                return [(_HEADINGS.get(node.tag, "h5"), {}, parts(node))]
            case "ordered_list":
                return [("ol", {"start": str(node.attrs.get("start", 1))}, parts(node))]
            case "inline" | "link":
                return parts(node)
        return [(node.tag, {}, parts(node))]

    return parts(SyntaxTreeNode(MarkdownIt("js-default").parse(markdown)))
