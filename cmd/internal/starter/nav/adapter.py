"""Runs an installed NAV as a falsepath collector.

`setup` creates NAV's schema. `serve` answers JSON requests: a poll runs ipdevpoll's jobs for one switch and then
navtopology's detection, and a query runs nav.web.l2trace. NAV reads a private configuration, which names only the
scratch database.

NAV reads its configuration when it is imported, so every import of it is inside a function.
"""

import gc
import json
import logging
import os
import sys
import traceback
from datetime import timedelta
from importlib import resources
from pathlib import Path
from typing import Any, TextIO

Message = dict[str, Any]

JOB_NAMES = ("inventory", "ip2mac", "topo")
# These read hardware health, which no path depends on. Loading their vendor MIBs takes seconds.
SKIPPED_PLUGINS = ("sensors", "psu")


def write_configuration() -> None:
    """Writes NAV's configuration files to the work directory, and makes NAV read them."""
    directory = Path(os.environ["FALSEPATH_WORK_DIRECTORY"])
    user = os.environ["PGUSER"]
    settings_by_file: dict[str, dict[str, object]] = {
        "nav.conf": {"LOG_DIR": directory, "PID_DIR": directory, "TIME_ZONE": "UTC"},
        "db.conf": {
            "dbhost": os.environ["PGHOST"],
            "dbport": os.environ["PGPORT"],
            "db_nav": os.environ["PGDATABASE"],
            "script_default": user,
            f"userpw_{user}": "''",
        },
    }
    for file_name, settings in settings_by_file.items():
        (directory / file_name).write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    default_jobs = resources.files("nav").joinpath("etc/ipdevpoll.conf").read_text()
    (directory / "ipdevpoll.conf").write_text(default_jobs)
    os.environ["NAV_CONFIG_DIR"] = str(directory)


def create_schema() -> None:
    """Does what navsyncdb does to an empty database."""
    from nav.pgsync import Synchronizer

    synchronizer = Synchronizer("nav.models")
    synchronizer.connect()
    synchronizer.synchronize()


def load_jobs() -> list[Any]:
    """Returns NAV's descriptor for each of JOB_NAMES, without SKIPPED_PLUGINS."""
    from nav.ipdevpoll import config

    jobs_by_name = {job.name: job for job in config.get_jobs()}
    jobs = [jobs_by_name[name] for name in JOB_NAMES]
    for job in jobs:
        job.plugins = [plugin for plugin in job.plugins if plugin not in SKIPPED_PLUGINS]
    return jobs


def load_nav() -> None:
    """Loads NAV without Graphite, DNS and the caches that expire by the wall clock."""
    import nav.metrics.carbon
    import nav.util
    from nav.bootstrap import bootstrap_django

    nav.metrics.carbon.send_metrics_to = lambda *_arguments: None
    nav.util.cachedfor = lambda _max_age: lambda function: function
    bootstrap_django()
    if sys.platform == "linux":
        from nav.ipdevpoll.epollreactor2 import install

        install()

    from django.conf import settings
    from nav.ipdevpoll import config, plugins
    from nav.ipdevpoll.plugins.arp import Arp
    from nav.web import l2trace

    # db.conf has no password, since its syntax cannot hold every one. Without one, libpq reads PGPASSWORD.
    settings.DATABASES["default"]["PASSWORD"] = ""
    Arp.prefix_cache_max_age = timedelta(0)
    l2trace.Host.get_host_by_addr = lambda _host: None
    used_plugins = {plugin for job in load_jobs() for plugin in job.plugins}
    for plugin in set(config.ipdevpoll_conf.options("plugins")) - used_plugins:
        config.ipdevpoll_conf.remove_option("plugins", plugin)
    plugins.import_plugins()
    gc.freeze()  # NAV's objects are never freed, and scanning them slows every poll


def format_chassis_mac(switch_index: int) -> str:
    """Returns the bridge address that falsepath gives the switch at switch_index of the inventory."""
    return f"06:{(switch_index + 1).to_bytes(3).hex(':')}:00:00"


def register_switches(devices: list[Message]) -> None:
    """Adds devices to NAV as an operator would. The first is the gateway, which has the ARP table.

    Each also gets the bridge address that an earlier inventory job would have stored. Without it NAV takes the link to
    a switch that it has not polled yet for an access port.
    """
    from nav.models import manage

    for index, device in enumerate(devices):
        profile = manage.ManagementProfile.objects.create(
            name=device["address"],
            protocol=manage.ManagementProfile.PROTOCOL_SNMP,
            configuration={"version": 2, "community": device["community"], "tries": 1},
        )
        netbox = manage.Netbox.objects.create(
            ip=device["address"],
            sysname=device["name"],
            category_id="GSW" if index == 0 else "SW",
            room_id="myroom",
            organization_id="myorg",
        )
        manage.NetboxProfile.objects.create(netbox=netbox, profile=profile)
        manage.NetboxInfo.objects.create(
            netbox=netbox, key="bridge_info", variable="base_address", value=format_chassis_mac(index)
        )


def detect_topology() -> None:
    """Does what `navtopology --l2 --vlan` does."""
    from nav.topology import detector

    detector.do_layer2_detection()
    detector.do_vlan_detection([])
    detector.delete_unused_prefixes()
    detector.delete_unused_vlans()


async def poll_switch(device: Message) -> Message:
    """Runs every job of JOB_NAMES for device, even after one has failed, and then detects the topology."""
    from nav.ipdevpoll import db, jobs, snmp
    from nav.models import manage

    # ipdevpoll has no setting for the port, and always passes 161.
    jobs.AgentProxy = lambda address, _port, **options: snmp.AgentProxy(address, device["snmp_port"], **options)
    netbox = await db.run_in_thread(manage.Netbox.objects.get, sysname=device["name"])
    errors = []
    for job in load_jobs():
        try:
            await jobs.JobHandler(job.name, netbox.id, plugins=job.plugins, interval=job.interval).run()
        except jobs.AbortedJobError as error:
            errors.append(f"job {job.name}: {error}")
    await db.run_in_thread(detect_topology)
    return {"error": "; ".join(errors)} if errors else {}


def trace_path(source_address: str, destination_address: str) -> Message:
    """Returns the answer of NAV's layer-2 traceroute between two IP addresses."""
    from nav.models import manage
    from nav.web import l2trace

    query = l2trace.L2TraceQuery(source_address, destination_address)
    query.trace()
    if l2trace.PATH_NOT_FOUND not in query.path and l2trace.LAYER_3_PATH not in query.path:
        hops = [
            {
                "switch": node.host.sysname,
                "in": node.if_in.ifname if node.if_in else "",
                "out": node.if_out.ifname if node.if_out else "",
            }
            for node in query.path
            if isinstance(node.host, manage.Netbox)
        ]
        return {"termination": "reached", "hops": hops}

    print("l2trace:", [row.sysname or row.ipaddr for row in query.make_rows()], file=sys.stderr)
    # NAV says only "Path not found". The termination tells which lookup failed, so that causes get distinct signatures.
    if not l2trace.get_vlan_downlink_to_host(query.host_from):
        return {"termination": "no_source"}
    if not l2trace.get_vlan_downlink_to_host(query.host_to):
        return {"termination": "flood"}
    return {"termination": "dead_end"}


async def handle_request(request: Message) -> Message:
    """Returns the reply to request."""
    from django.db import connections
    from nav.ipdevpoll import db

    match request["op"]:
        case "hello":
            return {"protocol": 1}
        case "reset":
            # Restoring the database has closed the connections of both threads.
            connections.close_all()
            await db.run_in_thread(connections.close_all)
            await db.run_in_thread(register_switches, request["devices"])
            return {}
        case "poll":
            return await poll_switch(request["device"])
        case "query":
            answer: Message = await db.run_in_thread(trace_path, request["src_ip"], request["dst_ip"])
            return answer
        case operation:
            return {"error": f"unknown op {operation!r}"}


async def serve_requests(reactor: Any, replies: TextIO) -> None:
    """Writes one line to replies for each line of stdin. NAV has no work between requests, so reading may block."""
    reactor.suggestThreadPoolSize(1)
    for line in sys.stdin:
        try:
            reply = await handle_request(json.loads(line))
        except Exception as error:  # noqa: BLE001 - any exception in NAV is a crash to report
            traceback.print_exc()
            reply = {"error": repr(error)}
        print(json.dumps(reply), file=replies, flush=True)


def main() -> None:
    if sys.argv[1:] not in (["setup"], ["serve"]):
        sys.exit("usage: adapter.py setup|serve")
    write_configuration()
    if sys.argv[1] == "setup":
        create_schema()
        return
    replies = sys.stdout
    sys.stdout = sys.stderr
    load_nav()
    logging.basicConfig(level=logging.WARNING)

    from twisted.internet import task

    task.react(serve_requests, [replies])


if __name__ == "__main__":
    main()
