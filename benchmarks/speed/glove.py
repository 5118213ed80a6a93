"""GloVe beside mittens: the time to the loss that mittens has after 1,000 steps, in its two-set form."""

from collections.abc import Iterator

import mittens
import numpy as np

from benchmarks.harness import Row, timed
from benchmarks.speed.cooccurrence import along_roads, cities
from urbanzones.city import City
from urbanzones.models.embeddings.glove import GloVe


def rows(seed: int, slow: bool = False) -> Iterator[Row]:
    for name, city in cities(seed):
        yield _beside_mittens(name, city, seed)


def _beside_mittens(name: str, city: City, seed: int) -> Row:
    pairs = along_roads(city)
    peer = mittens.GloVe(n=70, xmax=400, alpha=0.75, max_iter=1000, display_progress=0)
    theirs, _ = timed(lambda: peer.fit(pairs.to_numpy(float)), repeats=1)
    target = 2 * float(min(peer.errors))  # mittens halves the loss

    model = GloVe(iterations=300, random_state=seed, tolerance=0, two_sets=True)
    model.iterations = int(np.argmax(np.r_[model.fit(pairs).losses_, 0] <= target))
    ours, _ = timed(lambda: model.fit(pairs))
    quality = f"loss {model.loss_:.4g} after {model.iterations} iterations, against {target:.4g}"
    return Row(f"GloVe, {name}", "mittens", ours, theirs, 3, quality, model.loss_ <= target)
