"""`diagnose --job` and `top` from a real Prometheus and a real VictoriaMetrics.

They scrape two real agents on simulated nodes, and are given simulated jobs of the past.
"""

import contextlib
import json
import os
import subprocess
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from agents import as_scenario, process, running_agent
from hosts import simulate, wait_until
from metrics_servers import prometheus, victoria_metrics
from remote_write import RECEIVING, Writer
from scraped_stories import Story
from terminal import Terminal

# The agent has labels of two of these names too, which the servers then rename.
TARGET_LABELS = {"cluster": "a", "node": "rack-1", "gpu": "h100"}
SECONDS = 1200


def make_node(folder, number):
    """Ranks on GPUs 0 and 1 of job 7, which on the second node also holds GPU 2."""
    held = f"SLURM_JOB_GPUS={'0,1,2' if number == 2 else '0,1'}"
    ranks = [
        process(10 + i, 7, output="job.out", environment=[held, f"RANK={2 * number - 2 + i}"])
        for i in range(2)
    ]
    nvml = {"utilization": "0 0", "memory": "80000000000 0 0"}
    for i in range(2):
        nvml |= {f"{i}.processes": f"1 {10 + i} 5000", f"{i}.utilization": "90 0"}
    node = folder / f"n{number}" / "node"
    return node, simulate(node, as_scenario(host=f"n{number}", gpus=4, processes=ranks, nvml=nvml))


def train_and_stop(nodes):
    for step in range(1, 25):
        with (nodes[0] / "job.out").open("a") as log:
            print(f"step {step} loss {100 / step}", file=log)
        time.sleep(0.4)
    stat = nodes[1] / "proc/11/stat"
    stat.write_text(stat.read_text().replace(") S ", ") T "))


@pytest.fixture(scope="module")
def bed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    nodes, variables = zip(*(make_node(folder, number) for number in [1, 2]), strict=True)
    with contextlib.ExitStack() as stack:
        agents = [*map(stack.enter_context, map(running_agent, nodes, variables))]
        targets = [f"127.0.0.1:{agent.port}" for agent in agents]
        servers = [
            stack.enter_context(
                prometheus(folder, targets, labels=TARGET_LABELS, options=[RECEIVING])
            ),
            stack.enter_context(victoria_metrics(folder, targets, labels=TARGET_LABELS)),
        ]
        training = threading.Thread(target=train_and_stop, args=[nodes])
        training.start()
        stack.callback(training.join)
        writer = Writer(*(server.url for server in servers))
        start = round(time.time()) - SECONDS - 600
        added_nodes = set()
        yield SimpleNamespace(**locals())


@pytest.fixture(autouse=True)
def no_scheduler(monkeypatch):
    """Slurm's commands may be installed, and would look for a controller."""
    monkeypatch.setenv("SLURM_CONF", os.devnull)


def from_each(bed, strata, *arguments):
    bed.writer.send()
    bed.servers[1].flush()
    return [strata(*arguments, "--prometheus", server.url) for server in bed.servers]


def answer_in(report):
    faults = [one for one in report["findings"] if one["severity"] != "info"]
    return report["verdict"], [(one["rule"], one["subject"]) for one in faults]


def unseen_in(report):
    return [one["what"] for one in report["skipped"]]


def add_job(bed, job, nodes, first, last, more=lambda node: (), user="ada", **labels):
    """Its nodes are scraped each 15 s, and it is there from second `first` to `last`."""
    scrapes = bed.start + np.arange(first, last + 60, 15)
    owner = {"job_id": job, "user": user}
    for node in nodes:
        target = {"instance": f"{node}:19743"}
        if node not in bed.added_nodes:
            bed.writer.add({"__name__": "strata_node_info", "node": node} | target, scrapes, 1)
        bed.added_nodes.add(node)
        for name, own, value in [
            ("job_info", {"scheduler": "slurm"} | labels, 1),
            ("job_start_time_seconds", {}, bed.start + first),
            *more(node),
        ]:
            series = {"__name__": f"strata_{name}"} | owner | own | target
            bed.writer.add(series, scrapes[:-4], value)


@pytest.mark.parametrize(
    ("seed", "interval", "rule"),
    [
        (1, 60, "node.gpu.throttled"),
        (4, 15, "node.xid.off-the-bus"),
        (13, 10, "node.host.silent"),
        (14, 30, "network.link.errors"),
        (40, 1, "ml.process.stopped"),  # Too many scrapes to fetch them all.
        (43, 15, "ml.loss.non-finite"),
    ],
)
def test_a_job_that_has_ended_gets_the_answer_of_its_recordings(bed, strata, seed, interval, rule):
    story = Story(bed.folder, seed, 1 if interval == 1 else 2, SECONDS)
    story.load(bed.writer, f"10{seed}", bed.start, interval)
    wanted = strata("diagnose", story.folder)
    assert wanted["result"]["cause"]["rule"] == rule
    for report in from_each(bed, strata, "diagnose", "--job", f"10{seed}"):
        assert answer_in(report) == answer_in(wanted)
        assert report["result"]["suspects"] == wanted["result"]["suspects"]
        assert report["result"]["prometheus"]["scrape_interval_seconds"] == interval


def test_a_healthy_job_passes_only_if_all_of_it_was_scraped(bed, strata):
    story = Story(bed.folder, 45, 2, 600)
    # Each of two replicas misses a while.
    for replica, down in [("a", range(100, 250)), ("b", range(350, 500))]:
        labels = {"replica": replica}
        story.load(bed.writer, "20", bed.start, 15, labels, lambda _, t, d=down: int(t) not in d)
    story.load(bed.writer, "21", bed.start, 15, {}, lambda n, t: n < "gpu002" or not 200 < t < 400)
    story.load(bed.writer, "22", bed.start, 15, {}, lambda node, _: node == "gpu002")
    story.load(bed.writer, "23", bed.start, 15, {}, lambda _, time: time > 300)
    for report in from_each(bed, strata, "diagnose", "--job=20"):
        assert answer_in(report) == ("pass", [])
    for job, missing in [(21, "signals of gpu002"), (22, "ranks 0-7"), (23, "the job's first 5")]:
        for report in from_each(bed, strata, "diagnose", "--job", job):
            assert (report["status"], report["findings"]) == (3, [])
            assert unseen_in(report)[0].startswith(missing)
    for report in from_each(bed, strata, "top", "--job=22"):
        assert (report["status"], unseen_in(report)[0]) == (3, "ranks 0-7")


def test_one_rank_is_found_among_hundreds_of_nodes(bed, strata):
    def ranks(node):
        return [("rank_stopped", {"rank": node[1:]}, node == "m170")]

    add_job(bed, "30", [f"m{number}" for number in range(200)], 0, 300, ranks)
    for report in from_each(bed, strata, "diagnose", "--job=30"):
        assert answer_in(report) == (
            "fail",
            [("ml.process.stopped", {"node": "m170", "rank": 170})],
        )
        assert len(report["result"]["job"]["nodes"]) == 200


def test_an_id_means_the_latest_run_in_one_cluster(bed, strata):
    add_job(bed, "40", ["old"], 0, 200, user="bob")
    add_job(bed, "40", ["requeued"], 300, 500)
    add_job(bed, "40", ["new1", "new2"], 600, 800)
    add_job(bed, "42", ["task"], 0, 200, array_job_id="41", array_task_id="3")
    add_job(bed, "43.server", ["pbs"], 0, 200)
    for pod in ["train-0", "train-1", "trainer-0"]:
        add_job(bed, f"team/{pod}", [pod.replace("-", "")], 0, 200)
    add_job(bed, "45", ["het1"], 0, 200, het_job_id="45", het_offset="0")
    add_job(bed, "46", ["het1", "het2"], 0, 200, het_job_id="45", het_offset="1")
    for cluster in "xy":
        add_job(bed, "44", [cluster], 0, 200, cluster=cluster)
    for job, nodes in [
        (["40"], ["new1", "new2"]),
        (["41_3"], ["task"]),
        (["43"], ["pbs"]),
        (["45"], ["het1", "het1+46", "het2"]),
        (["45+1"], ["het1", "het2"]),
        (["jobset/train", "--namespace=team"], ["train0", "train1"]),
    ]:
        for report in from_each(bed, strata, "diagnose", "--job", *job):
            assert report["result"]["job"]["nodes"] == nodes
    for report in from_each(bed, strata, "diagnose", "--job=44"):
        assert report["status"] == 2 and "--prometheus-label cluster=" in json.dumps(report)
    for job in [['"} or up{a=~"('], ["7", "--prometheus-label=cluster=b"]]:
        for report in from_each(bed, strata, "diagnose", "--job", *job):
            assert report["status"] == 3 and "has no series of job" in json.dumps(report)


def test_tls_a_password_and_a_limit_on_samples(bed, strata, tmp_path):
    def certificate(name, address):
        made = f"req -x509 -newkey ed25519 -nodes -subj /CN=a -addext subjectAltName={address}"
        files = ["-keyout", tmp_path / f"{name}.key", "-out", tmp_path / name]
        subprocess.run(["openssl", *made.split(), *files], check=True, capture_output=True)
        return str(tmp_path / name)

    ours, theirs = certificate("client", "DNS:a"), certificate("server", "DNS:localhost")
    story = Story(tmp_path, 2, 1, 600)
    with prometheus(tmp_path, options=[RECEIVING]) as server:
        story.load(Writer(server.url), "50", bed.start, 5)
    tls = {"cert_file": theirs, "key_file": f"{theirs}.key", "client_ca_file": ours}
    tls["client_auth_type"] = "RequireAndVerifyClientCert"
    users = {"ada": "$2b$04$Rs7pPA3ZAvOYOtiRDfwwHOFPjURd8Boy8NCflIVcbDRPhAbKHYadm"}  # bcrypt
    (tmp_path / "web").write_text(json.dumps({"tls_server_config": tls, "basic_auth_users": users}))
    (tmp_path / "password").write_text("open-sesame\n")
    options = [f"--web.config.file={tmp_path}/web", "--web.route-prefix=/a/b"]
    with prometheus(tmp_path, options=[*options, "--query.max-samples=3000"]) as server:
        url = server.url.replace("http://127.0.0.1", "https://localhost") + "/a/b/"
        right = {"": url, "-ca": theirs, "-cert": ours, "-key": f"{ours}.key", "-user": "ada"}
        right["-password-file"] = tmp_path / "password"

        def ask(changes):
            given = [f"--prometheus{k}={v}" for k, v in (right | changes).items() if v]
            return strata("diagnose", "--job=50", *given)

        assert answer_in(ask({})) == answer_in(strata("diagnose", story.folder)) != ("pass", [])
        for changes, words in [
            ({"-ca": None}, "certificate is not accepted"),
            ({"": url.replace("localhost", "127.0.0.1")}, "IP address mismatch"),
            ({"-cert": None, "-key": None}, "certificate"),
            ({"-user": "bob"}, "other credentials"),
            ({"": url.replace("/a/b/", "")}, "not Prometheus's API"),
        ]:
            said = json.dumps(report := ask(changes))
            assert report["status"] >= 2 and words in said and "sesame" not in said


def test_a_running_job_gets_the_answer_of_its_agents(bed, strata):
    def age():
        return bed.agents[0].values("strata_model_last_step_age_seconds")

    bed.training.join()
    wait_until(lambda: age() > [16], "a silence")
    for number, agent in enumerate(bed.agents):
        (bed.folder / f"{number}.jsonl").write_text(agent.ask("/api/v1/jobs/7/recording")[1])
    wanted = strata("diagnose", *bed.folder.glob("?.jsonl"))
    assert answer_in(wanted)[1][0] == ("ml.process.stopped", {"node": "n2", "rank": 3})
    for report in from_each(bed, strata, "diagnose", "--job=7", "--prometheus-label=cluster=a"):
        assert answer_in(report) == answer_in(wanted)
        assert report["result"]["job"]["state"] == "RUNNING"


def test_top_finds_what_it_finds_on_the_node_and_knows_no_cores(bed, strata, monkeypatch):
    for name, value in bed.variables[1].items():
        monkeypatch.setenv(name, value)
    wanted = strata("top", "--job=7", "--root", bed.nodes[1], "--window=0.3", "--interval=0.1")
    assert answer_in(wanted)[1] == [("scheduler.placement.unused-gpu", {"node": "n2", "gpu": 2})]

    def placement(node):
        keys = ["uuid", "utilization_ratio", "memory_total_bytes", "power_watts", "rank_count"]
        gpus = [[gpu[key] for key in keys] for gpu in node["gpus"] if gpu["allocated"]]
        return gpus, [(rank["rank"], rank["gpus"]) for rank in node["ranks"]]

    for report in from_each(bed, strata, "top", "--window=5"):
        assert answer_in(report) == answer_in(wanted)
        worst = report["result"]["nodes"][0]
        assert placement(worst) == placement(wanted["result"]["nodes"][0])
        assert [worst["cores"], worst["ranks"][0]["threads"]] == [None, None]
        assert unseen_in(report) == ["cores, threads and MPS on n[1-2]", "lustre on n[1-2]"]
        assert report["result"]["progress"]["step"] == 24


def test_the_live_view_follows_the_job_to_its_end(bed):
    command = f"{os.environ['STRATA']} top 7 --prometheus {bed.servers[0].url}; sleep 60"
    with Terminal(bed.folder, ["sh", "-c", command], os.environ) as terminal:
        assert "[n2!] n1" in terminal.shows("GPU 2 was not used")
        terminal.press("f")
        terminal.shows("Not seen  cores, threads and MPS")
        for node in bed.nodes:
            subprocess.run(["rm", "-r", node / "proc/10", node / "proc/11"], check=True)
        assert "GPU 2 was not used" in terminal.shows("The job was last seen at")
        assert not terminal.is_taken()


def test_usage_tells_of_a_counter_that_began_again_and_of_two_clusters(bed, strata):
    times = bed.start + np.arange(0, 300, 15)
    period = ["usage", "--scheduler=none", f"--since={bed.start}", f"--until={bed.start + 300}"]
    held = {"__name__": "strata_job_gpu_seconds_total", "job_id": "880", "site": "twins"}
    bed.writer.add(held | {"instance": "t1", "cluster": "x"}, times, np.arange(20) % 10 * 15)
    for report in from_each(bed, strata, *period, "--prometheus-label=site=twins"):
        assert report["result"]["partial"] and "part of 1 job" in unseen_in(report)
    bed.writer.add(held | {"instance": "t2", "cluster": "y"}, times, np.arange(20) * 15)
    for report in from_each(bed, strata, *period, "--prometheus-label=site=twins"):
        assert report["status"] == 2 and "--prometheus-label cluster=" in report["summary"]


def test_usage_gives_an_endpoints_outages(bed, strata):
    since = np.arange(0, 1200, 15)
    own = {"instance": "e1:19743", "site": "serving"}
    named = own | {"endpoint": "http://localhost:5050"}
    # Down from second 120 to 210, and off from 600 to 900.
    before, later = since[since <= 600], since[since >= 900]
    times = bed.start + np.concatenate([before, later])
    watched = {"__name__": "strata_model_endpoint_watched_seconds_total"}
    bed.writer.add(named | watched, times, np.concatenate([before + 5000, later - 900]))
    down = {"__name__": "strata_model_endpoint_down_seconds_total", "cause": "gpu-xid"}
    lost = before[before > 120]
    bed.writer.add(named | down, bed.start + lost, np.minimum(lost - 120, 90))
    boots = [bed.start - 9000] * len(before) + [bed.start + 850] * len(later)
    bed.writer.add(own | {"__name__": "strata_node_boot_time_seconds"}, times, boots)
    bed.writer.add(own | {"__name__": "strata_node_info", "node": "e1"}, times, [1] * len(times))
    period = ["usage", "--scheduler=none", f"--since={bed.start}", f"--until={bed.start + 1200}"]
    for report in from_each(bed, strata, *period, "--prometheus-label=site=serving"):
        (endpoint,) = report["result"]["endpoints"]
        assert [endpoint["node"], endpoint["unwatched"]] == ["e1", []]
        first, second = endpoint["outages"]
        assert [first["cause"], first["seconds"], second["cause"]] == ["gpu-xid", 90, "reboot"]
        assert second["seconds"] == pytest.approx(300, abs=60)
