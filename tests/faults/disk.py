"""A model of what a folder tree would hold after a crash.

The code under test works on real files. The model remembers, for each file and folder, every version that
it has had since it was last synced: a power cut may leave any of them.
"""

import os
import shutil
import tempfile
from itertools import count
from random import Random

Version = bytes | dict[str, int]
"""A file's bytes, or a folder's names with the node that each leads to."""
Image = dict[int, tuple[Version, ...]]
"""The versions of each node, from the synced one to the present one."""
ROOT = 0
_TMPFS = "/dev/shm"


class Disk:
    """A scratch folder, in memory where there is a tmpfs: no real sync is needed, and the speed is."""

    def __init__(self):
        self._scratch = tempfile.mkdtemp(
            prefix="swarm-es-", dir=_TMPFS if os.access(_TMPFS, os.W_OK) else None
        )
        self.root = os.path.join(os.path.realpath(self._scratch), "disk")
        self._image: Image = {}
        self._nodes: dict[int, int] = {}
        self._held: list[int] = []
        self.load({ROOT: ({},)})

    def observe(self) -> Image:
        """The tree as it is. This is also what a kill leaves: nothing is lost, and nothing more is synced."""
        self._observe(self.root)
        return dict(self._image)

    def sync(self, path):
        """Of this node alone: a file's sync does not save its name, nor a folder's sync its files."""
        if os.path.exists(path):
            node = self._observe(path, deep=False)
            self._image[node] = self._image[node][-1:]

    def load(self, image: Image):
        self._clear()
        self._image = dict(image)
        self._make(self.root, ROOT)

    def close(self):
        self._clear()
        os.rmdir(self._scratch)

    def _clear(self):
        shutil.rmtree(self.root, ignore_errors=True)
        self._nodes.clear()
        while self._held:
            os.close(self._held.pop())

    def _make(self, path, node):
        present = self._image[node][-1]
        if isinstance(present, bytes):
            with open(path, "wb", buffering=0) as file:
                file.write(present)
        else:
            os.mkdir(path)
            for name, child in present.items():
                self._make(f"{path}/{name}", child)
        self._hold(path, node)

    def _hold(self, path, node):
        """While it is open, its inode number cannot pass to another file."""
        self._held.append(os.open(path, os.O_RDONLY))
        self._nodes[os.fstat(self._held[-1]).st_ino] = node

    def _node(self, path) -> int:
        inode = os.stat(path).st_ino
        if inode not in self._nodes:
            self._hold(path, new := max(self._image) + 1)
            self._image[new] = ({} if os.path.isdir(path) else b"",)
        return self._nodes[inode]

    def _observe(self, path, deep=True) -> int:
        node = self._node(path)
        if isinstance(self._image[node][0], dict):
            visit = self._observe if deep else self._node
            present = {name: visit(f"{path}/{name}") for name in sorted(os.listdir(path))}
        else:
            with open(path, "rb", buffering=0) as file:
                present = file.read()
        if present != self._image[node][-1]:
            self._image[node] += (present,)
        return node


def settled(image: Image) -> Image:
    """Enough time has passed for everything to reach the disk."""
    return {node: versions[-1:] for node, versions in image.items()}


def power_cut(image: Image, chance: Random | None = None) -> Image:
    """Drops all that was not synced. With `chance`, each name and each file fares in its own way."""
    left: Image = {}
    numbers = count(ROOT)
    # The hard cases lose one thing and keep the rest, so most cuts are mild.
    severity = chance.choice((0.05, 0.15, 0.5)) if chance else 1

    def pick(versions):
        if not chance or len(versions) == 1:
            return 0
        return chance.randrange(len(versions) - 1) if chance.random() < severity else len(versions) - 1

    def survive(node):
        versions, number = image[node], next(numbers)
        if isinstance(versions[0], bytes):
            older, *newer = versions[pick(versions) :]
            left[number] = (_torn(older, newer[0], chance) if newer and chance else older,)
        else:
            entries = {name: versions[pick(versions)].get(name) for name in sorted(set().union(*versions))}
            left[number] = ({name: survive(child) for name, child in entries.items() if child is not None},)
        return number

    survive(ROOT)
    return left


def _torn(older, newer, chance):
    """An append may be there in part, and the file's size may have outrun its data."""
    share, padded = max(chance.uniform(-0.3, 1), 0), chance.random() < 0.5
    if not newer.startswith(older):
        return older
    kept = newer[: len(older) + int(share * (len(newer) - len(older)))]
    return kept.ljust(len(newer), b"\0") if padded else kept
