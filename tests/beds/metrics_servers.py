"""A real Prometheus and a real VictoriaMetrics on loopback, which scrape what they are given.

Both take `on=(hosts, NAME)`, to run on the loopback of that host of a bed, and not on this one's.
"""

import contextlib
import json
import socket
import subprocess
import urllib.parse

from hosts import stop, wait_until


def unused_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, on, port):
        self.on, self.address = on, f"127.0.0.1:{port or unused_port()}"
        self.url = f"http://{self.address}"

    def command(self, *words):
        return self.on[0].command(self.on[1], *words) if self.on else [*map(str, words)]

    def fetch(self, path, body=None):
        """The body of the answer; empty if there is none."""
        post = [] if body is None else ["--data-binary", "@-"]
        curl = self.command("curl", "-s", "--noproxy", "*", "-m", 60, *post, self.url + path)
        return subprocess.run(curl, input=body or "", capture_output=True, text=True).stdout

    def api(self, path, **parameters):
        """The `data` of /api/v1/PATH. With parameters it is a POST."""
        form = urllib.parse.urlencode({**parameters, "nocache": 1}) if parameters else None
        answer = json.loads(self.fetch(f"/api/v1/{path}", form))
        assert answer["status"] == "success", answer
        return answer["data"]

    def query(self, expression, *labels):
        """Each result's value, by its values of `labels`, joined with "/"."""
        return {
            "/".join(one["metric"].get(label, "") for label in labels): float(one["value"][1])
            for one in self.api("query", query=expression)["result"]
        }

    def flush(self):
        """VictoriaMetrics shows a new sample only after some seconds, unless it is told to."""
        self.fetch("/internal/force_flush")

    @contextlib.contextmanager
    def running(self, words, log, is_ready):
        with log.open("w") as output:
            process = subprocess.Popen(self.command(*words), stdout=output, stderr=output)
        try:
            wait_until(lambda: process.poll() is not None or is_ready(), words[0])
            assert process.poll() is None, log.read_text()
            yield self
        finally:
            stop(process)


def scraping(targets, labels, interval):
    static = [{"targets": [*targets], "labels": labels or {}}]
    jobs = [{"job_name": "strata", "static_configs": static}] if targets else []
    return {"global": {"scrape_interval": f"{interval}s"}, "scrape_configs": jobs}


def prometheus(
    folder,
    targets=(),
    *,
    rules=(),
    labels=None,
    interval=1,
    config=None,
    options=(),
    on=None,
    port=0,
):
    """`targets` are HOST:PORT and `rules` paths. `config` is a file to use in place of those.

    Its data are in FOLDER/prometheus.
    """
    server = Server(on, port)
    if not config:
        settings = scraping(targets, labels, interval) | {"rule_files": [*map(str, rules)]}
        settings["global"]["evaluation_interval"] = f"{interval}s"
        config = folder / "prometheus.json"
        config.write_text(json.dumps(settings))
    words = ["prometheus", f"--config.file={config}", f"--storage.tsdb.path={folder}/prometheus"]
    words += [f"--web.listen-address={server.address}", *options]
    log = folder / "prometheus.log"
    return server.running(words, log, lambda: "Server is ready" in log.read_text())


def victoria_metrics(
    folder, targets=(), *, labels=None, interval=1, config=None, options=(), on=None, port=0
):
    """Likewise, in FOLDER/victoria-metrics. It evaluates no rules: vmalert would."""
    server = Server(on, port)
    if not config:
        config = folder / "victoria-metrics.json"
        config.write_text(json.dumps(scraping(targets, labels, interval)))
    words = ["victoria-metrics", f"-httpListenAddr={server.address}"]
    words += [f"-storageDataPath={folder}/victoria-metrics", f"-promscrape.config={config}"]
    words += ["-promscrape.config.strictParse=false", *options]
    log = folder / "victoria-metrics.log"
    return server.running(words, log, lambda: server.fetch("/health") == "OK")
