"""The rules of `strata deploy prometheus`, under `promtool test rules`.

Each case is a node of its own, with a sample a minute. All are judged together at minute NOW.
"""

import json
import re
import subprocess

import pytest

NOW = 70
JOB = 'job_id="ID",user="ann",account="lab"'
OTHER = 'job_id="ID-b",user="bob",account="art"'
GPU = 'gpu="0"'
PORT = 'device="mlx5_0",port="1"'
MOUNT = 'mount="/scratch"'


def then(*stages):
    """Values and the minutes from which they hold. None is no series."""
    starts = dict(zip(stages[1::2], stages[2::2], strict=True)) | {0: stages[0]}
    values = [starts[max(s for s in starts if s <= minute)] for minute in range(NOW + 1)]
    before = [None, *values]
    gap = ["_" if earlier is None else "stale" for earlier in before]
    return " ".join(gap[i] if value is None else str(value) for i, value in enumerate(values))


def rising(each_minute, start=0):
    return f"{start}+{each_minute}x{NOW}"


def xid(code):
    return f'gpu_xid_errors_total{{{GPU},pci="0000:13:00",code="{code}"}}'


def gpus(name, *values, models="HHHH"):
    info = {f'gpu_info{{gpu="{i}",name="{model}"}}': 1 for i, model in enumerate(models)}
    return info | {f'{name}{{gpu="{i}"}}': value for i, value in enumerate(values)}


def errors(counter):
    return f'network_errors_total{{{PORT},counter="{counter}"}}'


def throttle(reason):
    return f'gpu_throttle_seconds_total{{{GPU},reason="{reason}"}}'


def out_of_service(state, reason):
    return f'scheduler_unavailable_node_info{{node="ID",state="{state}",reason="{reason}"}}'


SERVING = 'model_endpoint_up{endpoint="e"}'
OUTAGE = 'model_endpoint_outage{endpoint="e",cause="gpu-lost"}'
HELD = f'job_gpu_info{{{JOB},{GPU},shared="false"}}'
NODE = {
    'node_info{node="ID"}': 1,
    f"job_info{{{JOB}}}": 1,
    f"job_start_time_seconds{{{JOB}}}": 5,
    HELD: 1,
    f"job_port_info{{{JOB},{PORT}}}": 1,
    f"job_mount_info{{{JOB},{MOUNT}}}": 1,
}
LOST = {f"gpu_up{{{GPU}}}": then(1, 68, 0)}
ECC = f'gpu_ecc_errors_total{{{GPU},kind="uncorrected"}}'
PENDING, FAILED = f"gpu_remap_pending{{{GPU}}}", f"gpu_remap_failed{{{GPU}}}"
LINK, PROBE = f"network_up{{{PORT}}}", f'collector_success{{collector="probe",{MOUNT}}}'
LOOK_UP, BUSY = f"storage_probe_seconds{{{MOUNT}}}", f"gpu_utilization_ratio{{{GPU}}}"
HUNG, LOSS = f"job_hung{{{JOB}}}", f"model_loss{{{JOB}}}"
FINDING = f'job_finding{{{JOB},rule="ml.loader.slow",severity="warn"}}'
NVIDIA, UP = 'collector_success{collector="nvidia"}', '!up{job="strata"}'
CLUSTER = {'scheduler_gpus{state="stranded"}': 8, 'scheduler_gpus{state="allocated"}': 40}
STRANDED = CLUSTER | {
    'scheduler_partition_gpus{partition="ID",state="stranded"}': 8,
    'scheduler_partition_gpus{partition="ID",state="allocated"}': 24,
}
WAITING = 'scheduler_job_gpus{partition="ID",state="pending"}'
ON_GPU, ON_PORT, ON_MOUNT = (f'node="ID",{JOB},{device}' for device in [GPU, PORT, MOUNT])
ON_NODE = f'node="ID",{JOB}'

# The series that differ from NODE, and then each alert that fires, with its labels.
CASES = {
    "healthy": [{f"gpu_up{{{GPU}}}": 1, ECC: 0, PENDING: 0, FAILED: 0, LINK: 1, UP: 1, LOSS: 2}],
    "lost": [LOST, ("GpuLost", ON_GPU)],
    "lost-and-its-job-died": [LOST | {HELD: then(1, 68, None)}, ("GpuLost", ON_GPU)],
    "lost-while-free": [LOST | {HELD: then(1, 50, None)}, ("GpuLost", f'node="ID",{GPU}')],
    "lost-beside-a-job": [{'gpu_up{gpu="1"}': 0}, ("GpuLost", 'node="ID",gpu="1"')],
    "lost-under-mig": [
        LOST | {f'job_gpu_info{{{OTHER},{GPU},mig_instance="{i}"}}': 1 for i in [1, 2]},
        ("GpuLost", ON_GPU),
        ("GpuLost", f'node="ID",{OTHER},{GPU}'),
    ],
    "first-xid": [{xid(79): then(None, 69, 1)}, ("GpuXidFatal", f'{ON_GPU},code="79"')],
    "second-xid": [{xid(48): then(1, 68, 2)}, ("GpuXidFatal", f'{ON_GPU},code="48"')],
    "two-xids": [
        {xid(48): then(None, 69, 1), xid(95): then(None, 69, 3), xid(45): then(None, 69, 9)},
        ("GpuXidFatal", f'{ON_GPU},code="95"'),
    ],
    "contained-xid": [{xid(94): then(None, 69, 1)}, ("GpuXidSuspect", f'{ON_GPU},code="94"')],
    "old-xid": [{xid(79): then(None, 50, 1)}],
    "xid-in-the-log-of-a-new-agent": [
        {xid(79): then(None, 69, 1), 'node_info{node="ID"}': then(None, 69, 1)}
    ],
    "xid-gone-with-a-reboot": [{xid(79): then(1, 69, None)}],
    "xid-of-the-program": [{xid(31): then(None, 69, 1), xid(43): then(None, 69, 1)}],
    "ecc": [{ECC: 1, PENDING: 1}, ("GpuEccUncorrectable", ON_GPU)],
    "corrected": [{ECC.replace("unc", "c"): rising(5)}],
    "remap-pending": [{PENDING: 1, ECC: 0}, ("GpuRemapPending", ON_GPU)],
    "remap-failed": [{FAILED: 1, PENDING: 1, ECC: 2}, ("GpuRemapFailed", ON_GPU)],
    "hot": [{throttle("software_thermal"): rising(50)}, ("GpuThermalSlowdown", ON_GPU)],
    "warm-for-a-moment": [{throttle("software_thermal"): then(900, 69, 905)}],
    "braked": [{throttle("power_brake"): rising(60)}, ("GpuPowerBrake", ON_GPU)],
    "at-the-power-cap": [{throttle("power_cap"): rising(60)}],
    "narrow": [gpus("gpu_pcie_lanes", 8, 16, 16, 16), ("GpuPcieNarrow", ON_GPU)],
    "a-smaller-card": [gpus("gpu_pcie_lanes", 8, 16, 16, 16, models="THHH")],
    "nvlinks": [gpus("gpu_nvlinks_up", 16, 18, 18, 18), ("GpuNvlinkDown", ON_GPU)],
    "nvlinks-under-mig": [
        gpus("gpu_nvlinks_up", 0, 18, 18, 18) | {f'gpu_info{{{GPU},mig_instance="1"}}': 1}
    ],
    "nvlink-errors": [
        {
            f'gpu_nvlink_errors_total{{{GPU},kind="{kind}"}}': rising(30)
            for kind in ["crc", "replay"]
        },
        ("GpuNvlinkErrors", ON_GPU),
    ],
    "old-nvlink-errors": [{f"gpu_nvlink_errors_total{{{GPU}}}": rising(1, 90000)}],
    "port-down": [{LINK: then(1, 66, 0)}, ("PortDown", ON_PORT)],
    "port-down-for-an-hour": [{LINK: then(1, 5, 0)}, ("PortDown", ON_PORT)],
    "port-back": [{LINK: then(1, 5, 0, 69, 1)}],
    "no-cable": [{LINK: 0}],
    "flapping": [{errors("link_downed"): then(0, 50, 1, 55, 2, 60, 3)}, ("PortFlapping", ON_PORT)],
    "switch-restarted": [{errors("link_downed"): then(40, 60, 41)}],
    "symbol-errors": [{errors("symbol_error"): rising(9)}, ("PortErrors", ON_PORT)],
    "discards": [{errors("port_xmit_discards"): rising(900), errors("symbol_error"): 60000}],
    "stale": [{PROBE: then(1, 65, 0)}, ("MountStale", ON_MOUNT)],
    "one-late-look-up": [{PROBE: then(1, 70, 0), LOOK_UP: then(0.001, 69, 4)}],
    "slow-mount": [{LOOK_UP: then(0.001, 60, 3)}, ("MountSlow", ON_MOUNT)],
    "timeouts": [
        {f"storage_timeouts_total{{{MOUNT}}}": then(7, 68, 9)},
        ("MountTimeouts", ON_MOUNT),
    ],
    "old-timeouts": [{f"storage_timeouts_total{{{MOUNT}}}": 7}],
    "hung": [{HUNG: then(0, 50, 1), FINDING: then(None, 50, 1)}, ("JobHung", ON_NODE)],
    "another-node-saves": [{HUNG: then(0, 50, 1), f'job_hung{{{JOB},instance="peer"}}': 0}],
    "slowed": [{FINDING: then(None, 55, 1)}, ("JobSlowed", f'{ON_NODE},rule="ml.loader.slow"')],
    "briefly-slowed": [{FINDING: then(None, 66, 1)}],
    "nan": [{LOSS: then(2, 60, "NaN")}, ("JobLossNotFinite", ON_NODE)],
    "infinite": [{LOSS: then(2, 60, "Inf")}, ("JobLossNotFinite", ON_NODE)],
    "overflows": [{LOSS: then(2, 69, "NaN"), f"model_non_finite_total{{{JOB}}}": rising(1)}],
    "idle": [{BUSY: then(0.9, 30, 0)}, ("JobGpusIdle", ON_NODE)],
    "idle-before-its-job": [{BUSY: 0, HELD: then(None, 60, 1)}],
    "idle-between-phases": [{BUSY: then(0, 55, 0.9, 57, 0)}],
    "idle-unknown": [{}],
    "controller": [
        {'scheduler_up{scheduler="slurm"}': then(1, 60, 0)},
        ("SchedulerDown", 'scheduler="slurm"'),
    ],
    "controller-restarts": [{'scheduler_up{scheduler="slurm"}': then(1, 69, 0)}],
    "drained": [
        {out_of_service("drained", "strata: x"): 1},
        ("NodeOutOfService", 'node="ID",state="drained",reason="strata: x"'),
    ],
    "switched-off-for-repair": [{out_of_service("drained", "new fans"): 1, UP: 0}],
    "stranded": [STRANDED | {WAITING: 4}, ("GpusStranded", 'partition="ID"')],
    "stranded-under-kueue": [CLUSTER | {WAITING: 4}, ("GpusStranded", "")],
    "stranded-for-two-partitions": [
        STRANDED | {WAITING.replace("ID", "ID,big"): 4},
        ("GpusStranded", ""),
    ],
    "stranded-in-another-partition": [
        STRANDED
        | {WAITING.replace("ID", "big"): 4, 'scheduler_partition_gpus{partition="big"}': 16}
    ],
    "stranded-but-unwanted": [STRANDED | {WAITING: 0}],
    "inference-down": [
        {SERVING: then(1, 65, 0), OUTAGE: then(None, 65, 1)},
        ("InferenceDown", f'{ON_NODE},endpoint="e",cause="gpu-lost"'),
    ],
    "inference-restarts": [{SERVING: then(1, 70, 0), OUTAGE: then(None, 70, 1)}],
    "inference-loads-after-a-boot": [{SERVING: then(None, 69, 0), OUTAGE: then(None, 69, 1)}],
    "agent-down": [
        {UP: then(1, 62, 0)} | dict.fromkeys(NODE, then(1, 62, None)),
        ("AgentDown", ON_NODE),
    ],
    "agent-restarts": [{UP: then(1, 69, 0)}],
    "scheduler-agent-down": [
        {'!up{job="strata-scheduler"}': 0},
        ("SchedulerAgentDown", 'job="strata-scheduler"'),
    ],
    "another-exporter-down": [{'!up{job="node"}': 0}],
    "collector": [{NVIDIA: then(1, 60, 0)}, ("CollectorFailing", f'{ON_NODE},collector="nvidia"')],
    "collector-starts": [{NVIDIA: then(None, 69, 0)}],
}


def inputs(node, series):
    """A name lacks its "strata_", unless it starts with "!"."""
    for name, values in series.items():
        name = name[1:] if name[0] == "!" else f"strata_{name}"
        name = name if "instance=" in name.replace("mig_instance", "") else on(node, name)
        text = values if isinstance(values, str) else then(values)
        yield {"series": name.replace("ID", node), "values": text}


def on(node, series):
    return series.replace("{", f'{{instance="{node}:19743",', 1)


@pytest.fixture(scope="module")
def folder(strata, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    assert strata("deploy", "prometheus", "--output", folder)["status"] == 0
    return folder


def promtool(folder, rules, **test):
    document = {"rule_files": [rules], "tests": [{"interval": "1m", **test}]}
    (folder / "test.json").write_text(json.dumps(document))
    command = ["promtool", "test", "rules", "test.json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def gives(expression, samples):
    wanted = [{"labels": labels, "value": value} for labels, value in samples.items()]
    return {"expr": expression, "eval_time": f"{NOW}m", "exp_samples": wanted}


def test_each_fault_fires_its_alert_alone_and_no_look_alike_fires(folder):
    series, checks = [], []
    for node, (differences, *alerts) in CASES.items():
        series += inputs(node, NODE | differences)
        firing = f'ALERTS{{alertstate="firing",instance="{node}:19743"}}'
        wanted = [f'{{alertname="Strata{name}",{labels}}}' for name, labels in alerts]
        query = f"sum without (alertstate, instance, layer, severity) ({firing})"
        checks.append(gives(query, {labels.replace("ID", node): 1 for labels in wanted}))
    labels = {"instance": "contained-xid:19743", "node": "contained-xid", "gpu": "0", "code": "94"}
    labels |= {"job_id": "contained-xid", "user": "ann", "account": "lab"}
    told = {
        "exp_labels": labels | {"severity": "warning", "layer": "node"},
        "exp_annotations": {
            "summary": "GPU 0 of contained-xid had Xid 94, from its hardware or firmware"
            " (job contained-xid of ann, account lab)",
            "remedy": "See `strata explain xid 94`, and run `strata check` on the node.",
        },
    }
    wording = {"alertname": "StrataGpuXidSuspect", "eval_time": f"{NOW}m", "exp_alerts": [told]}
    tests = {"promql_expr_test": checks, "alert_rule_test": [wording]}
    promtool(folder, "strata-alerts.yml", input_series=series, **tests)


def test_every_alert_is_tried_and_has_a_remedy_and_the_labels_that_it_quotes(folder):
    _, *rules = (folder / "strata-alerts.yml").read_text().split("- alert: ")
    tried = {}
    for name, labels in (alert for _, *alerts in CASES.values() for alert in alerts):
        tried.setdefault(f"Strata{name}", {"instance"}).update(re.findall(r"(\w+)=", labels))
    assert {rule.split()[0] for rule in rules} == {*tried}
    for rule in rules:
        assert re.search(r'remedy: "\S', rule), rule
        assert {*re.findall(r"\$labels\.(\w+)", rule)} <= tried[rule.split()[0]], rule


def test_shares_and_mig_instances_are_counted_once_by_job_and_account(folder):
    """Job 1 has a whole GPU on two nodes. 2 and 3 share one. 2 also has a quarter of one."""
    one, two = (f'job_id="{job}",user="ann",account="lab"' for job in [1, 2])
    three = 'job_id="3",user="bob",account="art"'
    both = {
        f"job_info{{{one}}}": 1,
        f'job_gpu_info{{{one},gpu="0",shared="false"}}': 1,
        f"job_gpu_memory_used_bytes{{{one}}}": 100,
        f"job_gpu_idle_seconds_total{{{one}}}": rising(15),
        f"job_network_sent_bytes_total{{{one}}}": rising(600),
        f"job_read_bytes_total{{{one}}}": rising(60),
        f'model_throughput{{{one},unit="tokens"}}': 1000,
        f"model_loss{{{one}}}": 2,
    }
    first = {
        'gpu_sm_active_ratio{gpu="0"}': 1,
        'gpu_sm_active_ratio{gpu="1"}': 0.125,
        'gpu_sm_active_ratio{gpu="2",mig_instance="5"}': 0.375,
        'gpu_memory_total_bytes{gpu="2"}': 80,
        'gpu_memory_total_bytes{gpu="2",mig_instance="5"}': 20,
        f'job_gpu_info{{{two},gpu="2",mig_instance="5",shared="false"}}': 1,
        f'model_throughput{{{two},unit="tokens"}}': 50,
        f"job_read_bytes_total{{{two}}}": rising(180),
        f"job_hung{{{one}}}": 1,
        errors("symbol_error"): rising(120),
    }
    first |= {f'job_gpu_info{{{job},gpu="1",shared="true"}}': 1 for job in [two, three]}
    first |= {f'job_port_info{{{job},{PORT},shared="true"}}': 1 for job in [one, two, three]}
    first |= {f"job_info{{{job}}}": 1 for job in [two, three]}
    # The second node's GPU gives no SM activity, which must not count as none.
    second = {f"job_hung{{{one}}}": 0}
    lab, art = 'account="lab"', 'account="art"'
    wanted = {
        "job_id:strata_gpu_share:sum": {one: 2, two: 0.75, three: 0.5},
        "account:strata_gpu_share:sum": {lab: 2.75, art: 0.5},
        "job_id:strata_gpu_sm_active_ratio:avg": {one: 1, two: 0.375},
        "account:strata_gpu_sm_active_ratio:avg": {lab: 0.875},
        "account:strata_job_gpu_memory_used_bytes:sum": {lab: 200},
        "account:strata_job_gpu_idle_seconds:rate5m": {lab: 0.5},
        "job_id:strata_job_network_sent_bytes:rate5m": {one: 20},
        "job_id:strata_network_errors:rate5m": {one: 2, two: 2, three: 2},
        "account:strata_network_errors:rate5m": {lab: 2, art: 2},
        "account:strata_job_read_bytes:rate5m": {lab: 5},
        "job_id:strata_model_loss:avg": {one: 2},
        "account:strata_model_throughput:sum": {f'{lab},unit="tokens"': 1050},
        "account:strata_job_hung:sum": {lab: 0},
        "account:strata_job_info:count": {lab: 2, art: 1},
    }
    checks = [
        gives(name, {f"{name}{{{labels}}}": value for labels, value in samples.items()})
        for name, samples in wanted.items()
    ]
    series = [*inputs("a", both | first), *inputs("b", both | second)]
    promtool(folder, "strata-rules.yml", input_series=series, promql_expr_test=checks)
