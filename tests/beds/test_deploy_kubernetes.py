"""`strata deploy kubernetes` on a real API server, and its pods' commands outside any container."""

import json
import os
import re
import shutil

import pytest
from hosts import SIM, wait_until
from kubernetes import kubernetes
from metrics_servers import victoria_metrics

STRATA = os.environ["STRATA"]
ACCOUNT = "system:serviceaccount:strata-system"
ODD = "/a: b #c '\"$(NODE_NAME) $$ {[<<image>>"


@pytest.fixture(scope="module")
def bed():
    with kubernetes(runs_pods=False) as hosts:
        hosts.shell("ctl", "kubectl label nodes --all kubernetes.io/os=linux")
        options = "--image=example/strata:1 --selector='pool=gpu,!spare' --no-auth"
        hosts.shell("ctl", f"{STRATA} deploy kubernetes {options} | kubectl apply -f -")
        yield hosts


def get(bed, what):
    return json.loads(bed.shell("ctl", f"kubectl -n strata-system get {what} -o json"))


def pods(bed, component):
    return get(bed, f"pods -l app.kubernetes.io/component={component}")["items"]


def as_the_kubelet_would(container, node):
    def expand(found):
        return "$" if found[0] == "$$" else node

    words = container["command"] + container["args"]
    return [re.sub(r"\$\$|\$\(NODE_NAME\)", expand, word) for word in words]


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--profile=gke-a4x", "--tls-secret=0123", "--compat=dcgm", "--compat=slurm-exporter"],
        ["--profile=gdc-sandbox", "--namespace=default", "--token-secret=true", "--image=a@b:1"],
    ],
)
def test_the_server_accepts_it_strictly_and_a_users_text_stays_text(bed, options):
    made = bed.run("ctl", STRATA, "deploy", "kubernetes", *options, "--", "--socket", ODD)
    (bed.folder / "tried.yaml").write_text(made.stdout)
    trial = "kubectl apply --dry-run=server --validate=strict --warnings-as-errors -f tried.yaml"
    items = json.loads(bed.shell("ctl", f"{trial} -o json"))["items"]
    kinds = {item["kind"]: item for item in items}
    assert ("Namespace" in kinds) == ("--namespace=default" not in options)
    (container,) = kinds["DaemonSet"]["spec"]["template"]["spec"]["containers"]
    assert as_the_kubelet_would(container, "n1")[-1] == ODD
    assert (container["imagePullPolicy"] == "Never") == ("--image=a@b:1" not in options)
    selinux = container["securityContext"].get("seLinuxOptions", {}).get("type")
    assert selinux == ("unconfined_t" if "--profile=gdc-sandbox" in options else None)


def test_only_the_schedulers_agent_has_rights_and_only_to_list(bed):
    def rights(account):
        listing = bed.shell("ctl", f"kubectl auth can-i --list --as={ACCOUNT}:{account}")
        return {" ".join(line.split()) for line in listing.splitlines()}

    anyone = rights("nobody")
    assert rights("strata-agent") == anyone
    assert rights("strata-scheduler") - anyone == {
        f"{kind} [] [] [list]" for kind in ["nodes", "pods", "workloads.kueue.x-k8s.io"]
    }


@pytest.mark.parametrize(
    "place", ["home/kubernetes/bin/nvidia/lib64", "run/nvidia/driver/usr/lib64", "usr/lib64"]
)
def test_each_chosen_node_gets_an_agent_that_finds_the_hosts_nvml_alone(bed, place):
    def nodes():
        return sorted(pod["spec"].get("nodeName", "") for pod in pods(bed, "agent"))

    wait_until(lambda: nodes() == ["n1", "n2"], "the pods")
    bed.simulate("n1")
    libraries = bed.folder / "n1" / place
    libraries.mkdir(parents=True)
    shutil.copy(SIM / "libnvidia-ml.so.1", libraries)
    (libraries / "libc.so.6").write_text("Not for the image's programs.")
    words = as_the_kubelet_would(pods(bed, "agent")[0]["spec"]["containers"][0], "its-name")
    mounts = {"/tmp": bed.folder, "/host": bed.node, "/usr/local/bin/strata": STRATA}
    words = [re.sub("|".join(mounts), lambda path: str(mounts[path[0]]), word) for word in words]
    page = bed.run("n1", "env", "-u", "LD_LIBRARY_PATH", *words, "--once").stdout
    assert page.count("\nstrata_gpu_up{") == 8 and 'strata_node_info{node="its-name"' in page


def sign_in_as_a_pod(bed, account):
    own = "/run/secrets/kubernetes.io/serviceaccount"
    bed.shell("ctl", f"mkdir -p {own} && cp crt {own}/ca.crt")
    bed.shell("ctl", f"kubectl -n strata-system create token {account} > {own}/token")


def test_the_schedulers_agent_needs_no_more_and_a_scraper_finds_both(bed, strata, monkeypatch):
    """Debian builds Prometheus without kubernetes_sd_configs, so VictoriaMetrics reads them."""
    wait_until(lambda: len(pods(bed, "agent") + pods(bed, "scheduler")) == 3, "the pods")
    for number, pod in enumerate(pods(bed, "agent") + pods(bed, "scheduler"), 1):
        status = json.dumps({"status": {"podIP": f"127.0.0.{number}"}})
        patch = f"patch pod {pod['metadata']['name']} --subresource=status --type=merge"
        bed.shell("ctl", f"kubectl -n strata-system {patch} -p '{status}'")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "16443")
    sign_in_as_a_pod(bed, "strata-scheduler")
    words = as_the_kubelet_would(pods(bed, "scheduler")[0]["spec"]["containers"][0], "")
    bed.start("ctl", "env", "-u", "KUBECONFIG", f"HOME={bed.folder}", STRATA, *words[1:])
    curl = ["curl", "-sf", "--noproxy", "*", "http://127.0.0.1:19744/metrics"]
    wait_until(lambda: bed.run("ctl", *curl).returncode == 0, "the agent")
    page = bed.run("ctl", *curl).stdout
    assert 'strata_scheduler_up{scheduler="kubernetes"} 1' in page and "# strata:" not in page

    create = "kubectl -n strata-system create"
    bed.shell("ctl", f"{create} sa scraper && {create} role s --verb=list,watch --resource=pods")
    bed.shell("ctl", f"{create} rolebinding s --role=s --serviceaccount=strata-system:scraper")
    sign_in_as_a_pod(bed, "scraper")
    strata("deploy", "prometheus", "--for=kubernetes", "--output", bed.folder)
    config = bed.folder / "prometheus.yml"
    config.write_text(config.read_text().replace("30s", "1s"))
    promptly = ["-search.latencyOffset=0s"]
    with victoria_metrics(bed.folder, config=config, options=promptly, on=(bed, "ctl")) as server:

        def ask(query, *labels):
            return server.flush() or server.query(query, *labels)

        wanted = {"strata/n1/": 0, "strata/n2/": 0, "strata-scheduler/strata-scheduler/": 1}
        wait_until(lambda: ask("up", "job", "instance", "pod") == wanted, "a scrape", 30)
        wait_until(lambda: ask("sum(strata_scheduler_nodes)") == {"": 3}, "the nodes", 30)
