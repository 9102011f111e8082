"""A real Kubernetes control plane, with stand-ins for the kubelets and JobSet's controller."""

import contextlib
import json
import os
import sys
from pathlib import Path

from hosts import Hosts, wait_until

GDC_GPU = "nvidia.com/gpu-pod-NVIDIA_H100_80GB_HBM3"

SET_UP = """
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=bed -addext subjectAltName=IP:127.0.0.1 \\
  -keyout key -out crt &&
printf 'adm,admin,1,system:masters\\nusr,tenant,2\\n' > tokens &&
kubectl config set-cluster b --server=https://127.0.0.1:16443 --certificate-authority=crt &&
kubectl config set-credentials admin --token=adm &&
kubectl config set-credentials tenant --token=usr &&
kubectl config set-credentials expired --token=old &&
kubectl config set-context tenant --cluster=b --user=tenant &&
kubectl config set-context expired --cluster=b --user=expired &&
kubectl config set-context b --cluster=b --user=admin && kubectl config use-context b
"""
ETCD = "--data-dir=db --listen-client-urls={0} --advertise-client-urls={0} --unsafe-no-fsync"
API = """
--etcd-servers={0} --bind-address=127.0.0.1 --secure-port=16443 --advertise-address=127.0.0.1
--endpoint-reconciler-type=none --tls-cert-file=crt --tls-private-key-file=key
--token-auth-file=tokens --authorization-mode=RBAC --allow-privileged --service-account-issuer=bed
--service-account-key-file=key --service-account-signing-key-file=key
--kubelet-preferred-address-types=InternalIP --disable-admission-plugins=TaintNodesByCondition
"""
CLIENT = ["--kubeconfig=kc", "--leader-elect=false", "--secure-port=0"]


def node_object(name, pool):
    gpus = {"nvidia.com/gpu": 8, GDC_GPU: 8} if pool == "gpu" else {}
    status = {
        "capacity": {"cpu": 64, "memory": "1Ti", "pods": 110 if gpus else 0, **gpus},
        "conditions": [{"type": "Ready", "status": "True"}],
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": 20250}},
    }
    metadata = {"name": name, "labels": {"pool": pool, "kubernetes.io/hostname": name}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status}


@contextlib.contextmanager
def kubernetes(definitions=False, runs_pods=True, names=("n1", "n2")):
    """With `definitions`, the cluster knows JobSet, ComputeDomain and Kueue's LocalQueue."""
    with Hosts([*names]) as hosts:
        folder = hosts.folder
        hosts.environment |= {"KUBECONFIG": f"{folder}/kc", "KUBECACHEDIR": f"{folder}/cache"}
        hosts.shell("ctl", SET_UP)
        etcd = "http://127.0.0.1:12379"
        hosts.start("ctl", "etcd", *ETCD.format(etcd).split())
        hosts.start("ctl", "kube-apiserver", *API.format(etcd).split())
        ready = ["kubectl", "create", "serviceaccount", "default"]
        wait_until(lambda: hosts.run("ctl", *ready).returncode == 0, "the API server", 120)
        if definitions:
            found = Path(os.environ["STRATA_SAMPLES"], "kubernetes")
            hosts.shell("ctl", f"kubectl apply --server-side -f {found}")
            hosts.shell("ctl", "kubectl wait --for=condition=Established crd --all")
        hosts.start("ctl", "kube-controller-manager", *CLIENT, "--controllers=*,-nodelifecycle")
        hosts.start("ctl", "kube-scheduler", *CLIENT)
        nodes = [*(node_object(name, "gpu") for name in names), node_object("dead", "other")]
        (folder / "nodes.json").write_text(
            json.dumps({"apiVersion": "v1", "kind": "List", "items": nodes})
        )
        hosts.shell("ctl", "kubectl create -f nodes.json")
        if runs_pods:
            hosts.start("ctl", sys.executable, Path(__file__).with_name("stub_kubelet.py"), folder)
        yield hosts
