"""Random damage to files. `HDA_MIL_FUZZ` sets the number of trials."""

import json
import os
import re

TRIALS = int(os.environ.get("HDA_MIL_FUZZ", "150"))
TOKENS = [
    b"",
    b"-1",
    b"0",
    b"1e999",
    b"1e300",
    b"nan",
    b"9" * 30,
    b"9" * 9,
    b"\0",
    b"\xff\xff\xff\x7f",
    "²".encode(),
    b"null",
]
TOKENS += [*(bytes([mark]) for mark in b"\"',;\n[{<.=% /"), b"[" * 2000, b"../x", b"[]"]
JSON_VALUES = [None, True, -1, 0, 0.5, 10**9, 1e300, "", "x", [], [0], [[]], ["x"], {}, {"x": 1}]


def damaged(content, draws):
    for _ in range(draws.randint(1, 3)):
        at = draws.randrange(len(content) + 1)
        words = list(re.finditer(rb"[\w.]+", content))
        if words and draws.random() < 0.6:
            word = draws.choice(words)
            content = content[: word.start()] + draws.choice(TOKENS) + content[word.end() :]
        else:
            token = draws.choice(TOKENS)
            content = draws.choice(
                [content[:at], content[:at] + token + content[at + len(token) :], content + content[at:]]
            )
    return content


def damaged_json(content, draws):
    """It is still JSON, so it gets past the parser. One value is gone, or is another."""
    whole = json.loads(content)
    parent, key = draws.choice(list(places(whole)))
    if draws.random() < 0.2:
        del parent[key]
    else:
        parent[key] = draws.choice(JSON_VALUES)
    return json.dumps(whole).encode()


def places(value):
    """Each list or object within `value`, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def damaged_file(name, content, draws):
    is_json_kept = name.endswith(".json") and draws.random() < 0.5
    return damaged_json(content, draws) if is_json_kept else damaged(content, draws)
