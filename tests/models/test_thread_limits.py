from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info

from urbanzones.models.thread_limits import single_threaded


def threads():
    pools = [
        pool for pool in threadpool_info() if any(p in pool["filepath"] for p in ("scipy", "numpy", "scikit"))
    ]
    return {pool["num_threads"] for pool in pools}


def test_nested_calls_keep_the_limit_and_then_lift_it():
    before = threads()
    with single_threaded():
        with single_threaded():
            assert threads() == {1}
        assert threads() == {1}
    assert threads() == before


def test_the_limit_outlasts_the_thread_that_set_it_first():
    before = threads()
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        for early, late in ((first, second), (second, first)):
            one, other = single_threaded(), single_threaded()
            early.submit(one.__enter__).result()
            late.submit(other.__enter__).result()
            early.submit(one.__exit__, None, None, None).result()
            assert late.submit(threads).result() == {1}
            late.submit(other.__exit__, None, None, None).result()
            assert threads() == before
