"""A small tracer to start from. It keeps every report in Postgres, and believes the newest word on each row.

falsepath writes one JSON request a line to stdin, and reads one reply a line from stdout, so log to stderr.
Time is virtual: use the times in the requests, and never the clock.
"""

import json
import sys

import psycopg  # apt install python3-psycopg, or pip install "psycopg[binary]"

SCHEMA = """
    CREATE TABLE IF NOT EXISTS switch (name text PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS report (
        switch text,
        time timestamptz,
        seq bigserial, -- the order of arrival, which settles a tie in time
        complete boolean,
        facts json,
        PRIMARY KEY (switch, time, seq)
    );
"""

# Each switch's reports up to a time, oldest first, beginning with its last complete dump.
REPORTS = """
    SELECT r.switch, r.time, r.facts
    FROM switch s
    LEFT JOIN LATERAL (
        SELECT time, seq FROM report
        WHERE switch = s.name AND complete AND time <= %(as_of)s
        ORDER BY time DESC, seq DESC
        LIMIT 1
    ) dump ON true
    CROSS JOIN LATERAL (
        SELECT * FROM report
        WHERE switch = s.name AND time <= %(as_of)s
            AND (time, seq) >= (coalesce(dump.time, '-infinity'), coalesce(dump.seq, 0))
        ORDER BY time, seq -- keeps this a range of the index, and not a join with every older report
    ) r
    ORDER BY r.time, r.seq
"""


class Network:
    """The rows of one VLAN, as the switches had last reported them at some time."""

    def __init__(self, reports, vlan):
        self.rows = {}
        for switch, time, facts in reports:
            for fact in facts:
                if fact.get("vlan", vlan) == vlan:
                    key = switch, fact["table"], fact.get("mac") or fact["port"]
                    self.rows[key] = {} if fact.get("deleted") else {**fact, "switch": switch, "time": time}

    def row(self, switch, table, key):
        return self.rows.get((switch, table, key), {})

    def home(self, mac):
        """The MAC row that last put a host on an access port."""
        sightings = [
            row for row in self.rows.values()
            if row.get("mac") == mac and self.row(row["switch"], "port", row["port"]).get("role") == "access"
        ]
        return max(sightings, key=lambda row: (row["time"], row["switch"]), default=None)

    def walk(self, src, dst):
        """Follow the destination's MAC rows from the source. Returns the termination and the hops."""
        start = self.home(src)
        if not start or not self.row(start["switch"], "port", start["port"])["up"]:
            return "no_source", []
        hops, switch, in_port = [], start["switch"], start["port"]
        while all(hop["switch"] != switch for hop in hops):
            mac = self.row(switch, "mac", dst)
            hops.append({"switch": switch, "in": in_port, "out": mac.get("port", "")})
            if not mac:
                return "flood", hops
            port = self.row(switch, "port", mac["port"])
            if not port.get("up"):
                return "dead_end", hops
            if port["role"] == "access":
                return "reached", hops
            link = self.row(switch, "lldp", mac["port"])
            near, far = (switch, mac["port"]), (link.get("neighbor"), link.get("neighbor_port"))
            if obstacle := self.obstacle(near, far):
                return obstacle, hops
            switch, in_port = far
        return "loop", hops

    def obstacle(self, near, far):
        """Why a frame cannot cross the link between two (switch, port) ends, or None."""
        back, far_port = self.row(far[0], "lldp", far[1]), self.row(far[0], "port", far[1])
        if not back or not far_port.get("up"):
            return "dead_end"
        if (back["neighbor"], back["neighbor_port"]) != near or far_port["role"] != "trunk":
            return "conflict"
        if any(self.row(switch, "stp", port).get("state") != "forwarding" for switch, port in (near, far)):
            return "blocked"
        return None


class Tracer:
    """A method for each request. What it returns is the reply."""

    def hello(self, request):
        self.db = psycopg.connect(request["dsn"], autocommit=True)  # a scratch database, for this process alone
        self.db.execute(SCHEMA)
        # Add "reboots": True to be restarted in mid-history, or "no_past", "no_poll" or "no_stream" to be spared those.
        return {"name": "starter", "protocol": 1}

    def reset(self, request):
        self.db.execute("TRUNCATE switch, report")
        self.db.execute("INSERT INTO switch SELECT unnest(%s::text[])", [request["switches"]])
        return {}

    def ingest(self, request):
        self.db.execute(
            """INSERT INTO report (switch, time, complete, facts)
               SELECT * FROM json_to_recordset(%s) AS r (switch text, time timestamptz, complete boolean, facts json)""",
            [json.dumps(request["reports"])],
        )
        return {}

    def query(self, request):
        network = Network(self.db.execute(REPORTS, request), request["vlan"])
        termination, hops = network.walk(request["src"], request["dst"])
        return {"termination": termination, "hops": hops}


if __name__ == "__main__":
    tracer = Tracer()
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(getattr(tracer, request["op"])(request)), flush=True)
