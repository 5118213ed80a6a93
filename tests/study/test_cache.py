import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from urbanzones.cache import cached
from urbanzones.errors import Cancelled, InputError
from urbanzones.progress import Monitor
from urbanzones.study.tracking import Settings


def plain(study):
    """A result whose dependencies change with its parameters."""
    return study.n_topics if study.n_clusters % 2 else study.seed * study.n_clusters


inner = cached(keep=3)(plain)


@cached(keep=3)
def outer(study):
    return inner(study), inner(study.variant(seed=study.window))


@given(st.lists(st.tuples(st.sampled_from(["n_topics", "n_clusters", "seed", "window"]), st.integers(2, 5))))
def test_any_run_of_changes_gives_the_uncached_result(changes):
    study = Settings()
    for name, value in changes:
        setattr(study, name, value)
        assert outer(study) == (plain(study), plain(study.variant(seed=study.window)))


def test_only_what_was_read_makes_a_result_stale_and_old_results_are_dropped():
    runs = Counter()

    @cached(keep=2)
    def result(study):
        runs[study.n_topics] += 1

    study = Settings()
    for changes in (
        {"n_topics": 5},
        {"seed": 9},
        {"n_topics": 6},
        {"n_topics": 5},
        {"n_topics": 7},
        {"n_topics": 6},
    ):
        study.param.update(**changes)
        result(study)
    assert runs == {5: 1, 6: 2, 7: 1}


def test_a_frame_that_is_edited_and_assigned_again_is_new_data():
    total = cached(lambda study: study.pois["n"].sum())
    frame = pd.DataFrame({"n": [1]})
    study = Settings(pois=frame)
    assert total(study) == 1
    frame.loc[0, "n"] = 2
    study.pois = frame
    assert total(study) == total(study.variant()) == 2


def test_a_caught_error_still_counts_as_a_dependency():
    @cached
    def fussy(study):
        if study.seed == 0:
            raise InputError("no")
        return "fine"

    @cached
    def forgiving(study):
        try:
            return fussy(study)
        except InputError:
            return "failed"

    study = Settings()
    assert (forgiving(study), forgiving(study.variant(seed=1))) == ("failed", "fine")


def through_a_plain_thread_pool(study):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: study.n_topics).result()


@pytest.mark.parametrize(
    "read",
    [
        through_a_plain_thread_pool,
        lambda study: study.param.values()["n_topics"],
        lambda study: study.variant(seed=3).param.values()["n_topics"],
        lambda study: study.param.n_topics.rx.value,
    ],
)
def test_no_way_of_reading_a_parameter_gives_a_stale_result(read):
    result, study = cached(read), Settings(n_topics=5)
    assert (result(study), result(study.variant(n_topics=9))) == (5, 9)


def test_a_result_that_reads_a_parameter_after_it_was_stored_raises():
    later = cached(lambda study: lambda: study.n_topics)(Settings())
    with pytest.raises(RuntimeError, match="read n_topics after it was stored"):
        later()


def test_a_parameter_that_moves_during_a_computation_does_not_reach_it():
    study = Settings(n_topics=5)

    @cached
    def result(snapshot):
        study.n_topics += 1
        return snapshot.n_topics

    assert [result(study), result(study), result(study.variant(n_topics=5))] == [5, 6, 5]


def test_a_second_asker_waits_for_the_first_and_can_be_cancelled():
    started, release, runs = threading.Event(), threading.Event(), []

    @cached
    def slow(study):
        runs.append(study.seed)
        started.set()
        release.wait(30)
        return "done"

    study = Settings()
    first = threading.Thread(target=slow, args=[study.variant()])
    first.start()
    started.wait(30)
    with Monitor() as monitor, pytest.raises(Cancelled):
        monitor.cancel()
        slow(study)
    release.set()
    assert slow(study) == "done"
    first.join()
    assert runs == [0]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"n_cluster": 3}, "Did you mean n_clusters"),
        ({"n_clusters": 0}, "--n-clusters takes a whole number from 1 to 10,000, and not 0"),
        ({"network_distance": 1e4}, "^--network-distance takes a number from 1 to 5,000"),
        ({"method": "x"}, "road-glove"),
    ],
)
def test_bad_settings_are_refused_with_what_is_allowed(values, words):
    with pytest.raises(InputError, match=words):
        Settings(**values)
