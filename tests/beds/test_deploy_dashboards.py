"""The configuration, alerts and dashboards of `strata deploy`, on real servers and agents."""

import collections
import contextlib
import json
import os
import re
import subprocess
import time

import pytest
from agents import as_scenario, process, running_agent
from hosts import simulate, stop, wait_until
from metrics_servers import Server, prometheus, unused_port, victoria_metrics

ACCOUNT = 'lab "7" }'
JOB = process(
    10,
    4711,
    output="job.out",
    environment=[f"SLURM_JOB_ACCOUNT={ACCOUNT}", "SLURM_JOB_GPUS=0,1", "STRATA_METRICS=/m.jsonl"],
)
STEP = {"step": 1, "loss": 2, "grad_norm": 1, "step_seconds": 0.5, "tokens_per_second": 9}
STEP |= {"data_wait_seconds": 0.1, "allreduce_seconds": 0.1}
FILES = {
    "proc/stat": "cpu 1 2 3 4 5 6 7 8",
    "proc/meminfo": "MemTotal: 9 kB\nMemAvailable: 5 kB",
    "proc/fs/lustre/llite/fs-ffff01/stats": "read_bytes 1 samples [bytes] 5 5 5",
    "m.jsonl": json.dumps(STEP),
}
QUEUE = f"""\
JobID|UserName|Account|Partition|State|Reason|SubmitTime|StartTime|tres-alloc
4711|root|{ACCOUNT}|gpu|RUNNING|None|2025-03-01T10:00:00|2025-03-01T10:01:00|cpu=8,gres/gpu=2
4712|root|{ACCOUNT}|gpu|PENDING|Resources|2025-03-01T10:00:00|N/A|cpu=8,gres/gpu=8
"""
NODE = """\
NodeName={} Arch=x86_64 CoresPerSocket=8
   CPUAlloc={} CPUTot=16
   Gres=gpu:8
   RealMemory=256000 AllocMem=0
   State={} ThreadsPerCore=1
   Partitions=gpu
   CfgTRES=cpu=16,mem=250G,gres/gpu=8
   AllocTRES={}
"""
NODES = NODE.format("sim1", 8, "MIXED", "cpu=8,gres/gpu=2") + "\n"
NODES += NODE.format("sim2", 0, "IDLE+DRAIN", "") + "   Reason=new fans\n"


Pair = collections.namedtuple("Pair", "store judge")
on_each_server = pytest.mark.parametrize("kind", ["Prometheus", "VictoriaMetrics"])


def recorded_in(server):
    return {*server.api("label/__name__/values")}


@contextlib.contextmanager
def scheduler_agent(folder, *options):
    (folder / "squeue.txt").write_text(QUEUE)
    (folder / "nodes.txt").write_text(NODES)
    address = f"127.0.0.1:{unused_port()}"
    saved = [f"--from={folder}/{name}.txt" for name in ["squeue", "nodes"]]
    command = [os.environ["STRATA"], "agent", "--scheduler", f"--listen={address}", *saved]
    started = subprocess.Popen([*command, *options])
    try:
        yield address
    finally:
        stop(started)


def vmalert(folder, store):
    """It keeps its results in `store`, which also gets the notices and ignores them."""
    server = Server(None, 0)
    words = ["vmalert", f"-httpListenAddr={server.address}", f"-rule={folder}/strata-*.yml"]
    words += [f"-{role}.url={store.url}" for role in ["datasource", "remoteWrite", "notifier"]]
    words += ["-evaluationInterval=1s", "-remoteWrite.flushInterval=200ms"]
    words += ["-datasource.queryStep=1m"]
    return server.running(words, folder / "vmalert.log", lambda: server.fetch("/health") == "OK")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dashboards")


@pytest.fixture(scope="module")
def servers(folder, strata):
    """Once they have every recorded series. Both scrape over TLS with a token, each second."""
    key, certificate, token = (folder / name for name in ["key", "a: #crt", "token"])
    made = "req -x509 -newkey rsa:2048 -nodes -subj /CN=a -addext subjectAltName=DNS:agents"
    subprocess.run(["openssl", *made.split(), "-keyout", key, "-out", certificate], check=True)
    token.write_text("s3cret\n")
    access = ["--token-file", token, "--tls-cert", certificate, "--tls-key", key]
    nvml = {"utilization": "90 10", "0.processes": "1 10 5"}
    variables = simulate(folder / "node", as_scenario(processes=[JOB], nvml=nvml, files=FILES))
    with contextlib.ExitStack() as stack:
        agent = stack.enter_context(
            running_agent(folder / "node", variables, "--interval=0.3", *access)
        )
        head = stack.enter_context(scheduler_agent(folder, *access))
        targets = ["-w", "127.0.0.1", "--port", agent.port, "--scheduler-host", head]
        proof = ["--token-file", token, "--tls-ca", certificate, "--tls-server-name=agents"]
        assert strata("deploy", "prometheus", *targets, *proof, "--output", folder)["status"] == 0
        config = folder / "prometheus.yml"
        config.write_text(config.read_text().replace("30s", "1s"))
        promptly = ["-search.latencyOffset=0s"]
        second = stack.enter_context(victoria_metrics(folder, config=config, options=promptly))
        judge = stack.enter_context(vmalert(folder, second))
        first = stack.enter_context(prometheus(folder, config=config))
        names = {*re.findall(r"record: (\S+)", (folder / "strata-rules.yml").read_text())}

        def lacking():
            second.flush()
            return {name for one in [first, second] for name in names - recorded_in(one)}

        with contextlib.suppress(TimeoutError):
            wait_until(lambda: not lacking(), "the rules")
        assert lacking() == set()
        yield {"Prometheus": Pair(first, first), "VictoriaMetrics": Pair(second, judge)}


@pytest.fixture(scope="module")
def alerts(servers, folder):
    """Those before and after GPU 1 falls off the bus."""

    def firing():
        servers["VictoriaMetrics"].store.flush()
        found = {kind: pair.judge.api("alerts")["alerts"] or [] for kind, pair in servers.items()}
        return {kind: {one["labels"]["alertname"]: one for one in found[kind]} for kind in found}

    before = firing()
    nvml = folder / "node/nvml"
    nvml.write_text(f"{nvml.read_text()}1.lost 1\n")
    with (folder / "node/dev/kmsg").open("a") as log:
        print("4,2,9000001,-;NVRM: Xid (PCI:0000:23:00): 79, GPU has fallen off the bus.", file=log)
    wanted = {"StrataGpuLost", "StrataGpuXidFatal"}
    wait_until(lambda: all(wanted <= {*names} for names in firing().values()), "the alerts")
    return before, firing()


@pytest.fixture(scope="module")
def dashboards(strata):
    files = strata("deploy", "grafana")["result"]["files"]
    return [json.loads(file["text"]) for file in files if file["name"].endswith(".json")]


@on_each_server
def test_a_fault_fires_its_alerts_which_name_the_node_job_and_account(servers, alerts, kind):
    before, after = (one[kind] for one in alerts)
    assert before == {} and len(after) == 2
    wanted = {"node": "sim1", "gpu": "1", "job_id": "4711", "account": ACCOUNT}
    for alert in after.values():
        assert alert["state"] == "firing" and wanted.items() <= alert["labels"].items()
    told = after["StrataGpuLost"]["annotations"]
    assert told["summary"].endswith(f"GPU 1 of sim1 (job 4711 of root, account {ACCOUNT})")
    assert "power-cycle" in told["remedy"]
    rules = [
        rule for group in servers[kind].judge.api("rules")["groups"] for rule in group["rules"]
    ]
    assert {rule["health"] for rule in rules} == {"ok"}


def as_grafana_would(query, chosen):
    def quoted(variable):
        return '"' + chosen[variable[1]].replace('"', '\\"') + '"'

    query = query.replace("$__rate_interval", "1m").replace("$__range", "3h")
    return re.sub(r"\$\{(\w+):doublequote\}", quoted, query)


def unanswered(server, dashboard):
    """The queries of its panels that give nothing, and how many were asked."""
    chosen, empty, count = {}, [], 0
    for variable in dashboard["templating"]["list"][1:]:
        query = as_grafana_would(variable["query"], chosen)
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", query).groups()
        (chosen[variable["name"]],) = {
            one[label] for one in server.api("series", **{"match[]": series})
        }
    now = time.time()
    for target in (one for panel in dashboard["panels"] for one in panel.get("targets", [])):
        query, count = as_grafana_would(target["expr"], chosen), count + 1
        period = {"start": now - 30, "end": now, "step": 1} if target["range"] else {}
        found = server.api("query_range" if period else "query", query=query, **period)["result"]
        legend = {*re.findall(r"{{(\w+)}}", target["legendFormat"])} - {"mig_instance"}
        if not any(legend <= {*one["metric"]} for one in found):
            empty.append(query)
    return empty, count


@on_each_server
def test_every_query_of_the_dashboards_gives_data(servers, alerts, dashboards, kind):
    server = servers[kind].store
    wait_until(lambda: server.flush() or len(server.query("ALERTS", "alertname")) == 2, "ALERTS")
    for dashboard in dashboards:
        empty, count = unanswered(server, dashboard)
        print(dashboard["uid"], count)
        assert empty == [] and count > 0
