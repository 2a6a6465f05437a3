"""Trains the classifier of main content, and writes ../model.

    pip install lightgbm scikit-learn
    cargo build --release -p tap-markdown --example blocks
    python train.py MIRRORS target/release/examples/blocks

MIRRORS holds the benchmarks' git directories, as OWNER+NAME/repo. Each stage learns from the previous one's verdicts on
pages which that one has not seen, since those are what it will be given in use.
"""

import json
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import lightgbm
import numpy
from corpus import Page, even_halves, labels, words_of
from scipy import sparse
from sklearn.linear_model import LogisticRegression

MODEL = Path(__file__).parent.parent / "model"
FOLDS = 4
# A word must be on this many pages to get a weight, so that no one site's markup does.
MIN_PAGES = 12
CORPUS_WEIGHTS = {"wcxb": 1, "scrapinghub": 3, "readability": 3, "defuddle": 0.7}
TREES = 300
SETTINGS = {
    "objective": "cross_entropy",
    "learning_rate": 0.05,
    "num_leaves": 24,
    "min_data_in_leaf": 40,
    "min_sum_hessian_in_leaf": 20,
    "feature_fraction": 0.3,
    "lambda_l2": 50,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
LEAF = 0xFFFF


def examples_of(program: str, pages: list[Page], model: dict[str, bytes]) -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        sources = {f"{at}.html": page.html.decode(errors="replace").encode() for at, page in enumerate(pages)}
        for name, content in (model | sources).items():
            Path(folder, name).write_bytes(content)
        command = [program, folder, *(Path(folder, name) for name in sources)]
        lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return [example and example | {"features": numpy.float32(example["features"])} for example in map(json.loads, lines)]


def targets_of(page: Page, example: dict) -> numpy.ndarray:
    """Each block's label and weight. Pages weigh about the same, and within one, a block weighs by its words."""
    texts = [text for text, _, _ in example["blocks"]]
    shares = numpy.clip((numpy.array(labels(texts, page.truth)) - 0.2) / 0.6, 0, 1)
    sizes = numpy.array([len(words_of(text)) + 2 for text in texts])
    wanted = max(len(words_of(page.truth)), 100)
    # A page that lacks most of its truth cannot be labelled well.
    trust = min(1, 1.5 * (shares @ sizes) / max(len(words_of(page.truth)), 1))
    weights = numpy.minimum(sizes / max(wanted, sizes.sum() / 6), 0.15) * 200 * trust * CORPUS_WEIGHTS[page.corpus]
    return numpy.column_stack([shares, weights])


def word_matrix(example: dict, columns: dict[str, int]) -> sparse.csr_matrix:
    """Each block's words and its elements' names, scaled as `Model::weigh` scales them."""

    def matrix(rows: list[list[tuple[int, float]]], width: int) -> sparse.csr_matrix:
        cells = [(value, at, column) for at, row in enumerate(rows) for column, value in row] or [(0, 0, 0)]
        values, *places = zip(*cells)
        return sparse.csr_matrix((values, places), shape=(len(rows), width))

    def weighed(words: list[str]) -> list[tuple[int, float]]:
        return [(columns[word], len(words) ** -0.5) for word in words if word in columns]

    def path(at: int) -> list[tuple[int, float]]:
        return [(at, 1), *path(example["elements"][at][0])] if at else []

    names = matrix([weighed(words) for _, words in example["elements"]], len(columns))
    paths = matrix([path(owner) for _, owner, _ in example["blocks"]], names.shape[0])
    return paths @ names + matrix([weighed(words) for _, _, words in example["blocks"]], len(columns))


def train_words(examples: list[dict], targets: list[numpy.ndarray]) -> bytes:
    counts = Counter(word for it in examples for word in {word for *_, words in it["elements"] + it["blocks"] for word in words})
    columns = {word: at for at, word in enumerate(sorted(word for word, count in counts.items() if count >= MIN_PAGES))}
    shares, weights = numpy.vstack(targets).T
    regression = LogisticRegression(C=0.03, max_iter=300)
    regression.fit(sparse.vstack([word_matrix(it, columns) for it in examples]), shares > 0.5, weights)
    return "".join(f"{word}\t{weight:.2f}\n" for word, weight in zip(columns, regression.coef_[0]) if abs(weight) >= 0.03).encode()


def train_forest(features: list[numpy.ndarray], targets: list[numpy.ndarray]) -> bytes:
    shares, weights = numpy.vstack(targets).T
    booster = lightgbm.train(SETTINGS, lightgbm.Dataset(numpy.vstack(features), shares, weight=weights), TREES)
    nodes = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    out = struct.pack("<HHf", LEAF, len(nodes), 0)
    for node in nodes:
        if "leaf_value" in node:
            out += struct.pack("<HHf", LEAF, 0, node["leaf_value"])
        else:
            out += struct.pack("<HHf", node["split_feature"], len(nodes) + 1, min(node["threshold"], 1e38))
            nodes += [node["left_child"], node["right_child"]]
    return out


def train(pages: list[Page], program: str) -> dict[str, bytes]:
    usable = [(page, it) for page, it in zip(pages, examples_of(program, pages, {})) if it and it["blocks"]]
    pages, examples = (list(column) for column in zip(*usable))
    targets = [targets_of(page, it) for page, it in usable]

    def without(fold: int, items: list) -> list:
        return [item for at, item in enumerate(items) if at % FOLDS != fold]

    def described(models: list[dict[str, bytes]]) -> list[numpy.ndarray]:
        by_fold = [examples_of(program, pages[fold::FOLDS], model) for fold, model in enumerate(models)]
        return [by_fold[at % FOLDS][at // FOLDS]["features"] for at in range(len(pages))]

    models = [{"words.tsv": train_words(without(fold, examples), without(fold, targets))} for fold in range(FOLDS)]
    own = [features[:, : examples[0]["own_features"]] for features in described(models)]
    for fold, model in enumerate(models):
        model["first.trees"] = train_forest(without(fold, own), without(fold, targets))
    return {
        "words.tsv": train_words(examples, targets),
        "first.trees": train_forest(own, targets),
        "second.trees": train_forest(described(models), targets),
    }


if __name__ == "__main__":
    sys.setrecursionlimit(10_000)
    for name, content in train(even_halves(Path(sys.argv[1])), sys.argv[2]).items():
        (MODEL / name).write_bytes(content)
