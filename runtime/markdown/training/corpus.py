"""The public benchmarks' pages, each with the text that it should give."""

import gzip
import html
import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SHINGLE = 4


@dataclass
class Page:
    corpus: str
    name: str
    html: bytes
    truth: str


def files(mirrors: Path, name: str, commit: str, *folders: str) -> dict[str, bytes]:
    def git(*words: str) -> bytes:
        return subprocess.run(["git", "-C", mirrors / name / "repo", *words], capture_output=True, check=True).stdout

    paths = git("ls-tree", "-rz", "--name-only", commit, *folders).decode().split("\0")[:-1]
    return {path: git("show", f"{commit}:{path}") for path in paths}


def wcxb(mirrors: Path) -> Iterator[Page]:
    found = files(mirrors, "Murrough-Foley+web-content-extraction-benchmark", "c039d5e", "dev")
    for path in (Path(path) for path in found if "/ground-truth/" in path):
        truth = json.loads(found[str(path)])["ground_truth"].get("main_content") or ""
        yield Page("wcxb", path.stem, gzip.decompress(found[f"dev/html/{path.stem}.html.gz"]), truth)


def scrapinghub(mirrors: Path) -> Iterator[Page]:
    found = files(mirrors, "scrapinghub+article-extraction-benchmark", "4a3bc97", "html", "ground-truth.json")
    for name, truth in json.loads(found["ground-truth.json"]).items():
        yield Page("scrapinghub", name, gzip.decompress(found[f"html/{name}.html.gz"]), truth["articleBody"])


def readability(mirrors: Path) -> Iterator[Page]:
    found = files(mirrors, "mozilla+readability", "ab4027a", "test/test-pages")
    for path in (path for path in found if path.endswith("/source.html")):
        expected = found[path.replace("source.html", "expected.html")].decode()
        text = re.sub(r"<[^>]*>", "\n", re.sub(r"</?(a|b|i|em|strong|span|code|su[bp])\b[^>]*>", "", expected))
        yield Page("readability", path.split("/")[2], found[path], html.unescape(text))


def defuddle(mirrors: Path) -> Iterator[Page]:
    found = files(mirrors, "kepano+defuddle", "6de1634", "tests/fixtures", "tests/expected")
    for path in (Path(path) for path in found if "/fixtures/" in path and "crash" not in path):
        expected = re.sub(r"^```json.*?```", "", found[f"tests/expected/{path.stem}.md"].decode(), flags=re.S)
        yield Page("defuddle", path.stem, found[str(path)], re.sub(r"!\[.*?\]\(.*?\)|\]\(.*?\)", "", expected))


def even_halves(mirrors: Path) -> list[Page]:
    """The pages that the scorer calls `--half even`. The others are for checking."""
    return [page for corpus in (wcxb, scrapinghub, readability, defuddle) for page in list(corpus(mirrors))[::2]]


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def labels(texts: list[str], truth: str) -> list[float]:
    """The share of each block that is wanted. Where the page has more copies of a text than the truth, the first count."""
    wanted, blocks = words_of(truth), [words_of(text) for text in texts]
    shingles = Counter(zip(*(wanted[at:] for at in range(SHINGLE))))
    lines = Counter(tuple(words_of(line)) for line in truth.splitlines())
    stream = [word for block in blocks for word in block]
    covered = [False] * len(stream)
    for at, shingle in enumerate(zip(*(stream[at:] for at in range(SHINGLE)))):
        if shingles[shingle] > 0:
            shingles[shingle] -= 1
            covered[at : at + SHINGLE] = [True] * SHINGLE
    shares, start = [], 0
    for block in blocks:
        shares.append(sum(covered[start : start + len(block)]) / max(len(block), 1))
        lines[tuple(block)] -= shares[-1] > 0.5
        start += len(block)
    # A block that is shorter than a shingle may still be a whole line of the truth. Menus come first, so the last counts.
    for at, block in reversed(list(enumerate(blocks))):
        if block and shares[at] <= 0.5 and lines[tuple(block)] > 0:
            lines[tuple(block)] -= 1
            shares[at] = 1.0
    return shares
