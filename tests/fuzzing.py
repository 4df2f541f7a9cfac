"""Damaging a file at random. SHAPESIGHT_FUZZ sets the rounds."""

import os
import random
import re

from shapesight.core.errors import InputError

ROUNDS = int(os.environ.get("SHAPESIGHT_FUZZ", 40))
TOKENS = b'null [] {} "" [[]] true NaN Infinity -1 0 1e999 99999999999999999999 1,234 " , ; < \0 \xff'.split(
    b" "
)


def damaged(data, rng):
    for _ in range(rng.randint(1, 3)):
        at, choice = rng.randrange(len(data) + 1), rng.random()
        words = list(re.finditer(rb'"\w*"|\[[^][]*\]|[\w.]+', data))
        if choice < 0.4 and words:
            start, end = rng.choice(words).span()
            data = data[:start] + rng.choice(TOKENS) + data[end:]
        elif choice < 0.85:
            data = data[:at] + rng.randbytes(1) + data[at + 1 :]
        else:
            data = data[:at] + data[at + rng.randint(1, 200) :]
    return data


def fuzz(path, read, damage=damaged):
    read()
    data, rng, messages = path.read_bytes(), random.Random(7), []
    for _ in range(ROUNDS):
        path.write_bytes(damage(data, rng))
        try:
            read()
        except InputError as error:
            messages.append(str(error))
    assert messages and all(path.name in message for message in messages)
