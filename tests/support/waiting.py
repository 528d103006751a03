import time


def eventually(check, seconds=20):
    """Returns the first true result of `check`."""
    give_up = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < give_up, f"still not so after {seconds} s: {check}"
        time.sleep(0.03)
    return result
