"""python_pairs.py SUBJECT ROUNDS PAIRS: prints for each round the nanoseconds of an empty `with`
block, and those of the subject. One more round comes first, to warm up."""

import sys
import time
import timeit

import pmtap

SET_UP = """
import pmtap
class Empty:
    def __enter__(self): return self
    def __exit__(self, kind, value, trace): pass
empty, kept = Empty(), pmtap.region("forward")
decorated = kept(lambda: None)
"""
SUBJECTS = {
    "made": 'with pmtap.region("forward"): pass',
    "tagged": 'with pmtap.region("forward", epoch=3): pass',
    "kept": "with kept: pass",
    "decorated": "decorated()",
}


def main(subject: str, rounds: int, pairs: int) -> None:
    codes = ["with empty: pass", SUBJECTS[subject]]
    timers = [timeit.Timer(code, SET_UP, time.thread_time) for code in codes]
    for warms_up in [True] + [False] * rounds:
        times = [timer.timeit(pairs) * 1e9 / pairs for timer in timers]
        pmtap.flush()
        if not warms_up:
            print(*times)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
