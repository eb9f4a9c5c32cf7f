"""How long an oversized input takes to be refused within 512 MiB, and how masking grows with its text.

Run it from the repository's root: python -m tests.bench.refusals
"""

import resource
import tempfile
import time
from pathlib import Path

from tests.unit.cluster.oversized import FILES, deep_folder, run_capped
from volready.agent.common.masking import redact

# Each starts what one of the patterns looks for, and never ends it.
HARD_TO_MASK = (
    *(
        "a",
        "A",
        "aB1",
        "key: ",
        "key ",
        'password="',
        "password=",
        "secret:a ",
        "data:[",
        "<password>",
        "://a:",
    ),
    *("a:b@", "sshpass ", "echo ", "-----BEGIN A-----", "A=", "eyJ", "user=", "\\", " ", "-u ", "pin:*** "),
)


def refusal(name, path):
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    status = run_capped("explain", "-f", path).returncode
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{name:32} exit {status}  {time.monotonic() - start:5.1f} s  {cpu:5.1f} s of CPU")


def masking_time(piece, size):
    text, start = piece * (size // len(piece)), time.process_time()
    redact(text)
    return time.process_time() - start


def main():
    with tempfile.TemporaryDirectory() as folder:
        for name, (make, _) in FILES.items():
            (path := Path(folder, "input")).write_bytes(make())
            refusal(name, path)
        path.unlink()
        remove = deep_folder(folder)
        refusal("folder 1,500 deep", folder)
        remove()
    redact("".join(HARD_TO_MASK))  # compiles the patterns
    for piece in HARD_TO_MASK:
        small, large = masking_time(piece, 20_000), masking_time(piece, 200_000)
        print(f"masking {piece!r:22} 20 kB {small * 1000:5.0f} ms   200 kB {large * 1000:5.0f} ms")


if __name__ == "__main__":
    main()
