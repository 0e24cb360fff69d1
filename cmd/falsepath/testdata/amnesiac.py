"""A tracer that forgets all that it is told, and so misses every path. It logs its greeting, password and all."""

import json
import sys

for line in sys.stdin:
    op = json.loads(line)["op"]
    if op == "hello":
        print(line, file=sys.stderr, flush=True)
    if op == "query" and "--crash" in sys.argv:
        sys.exit(1)
    replies = {"hello": {"name": "amnesiac", "protocol": 1}, "query": {"termination": "no_source", "hops": []}}
    print(json.dumps(replies.get(op, {})), flush=True)
