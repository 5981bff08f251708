"""Real Prometheus and Alertmanager on loopback, and a webhook that records what it gets."""

import contextlib
import json
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
import yaml

from scripts.services import free_port
from tests.support.commands import ROOT
from tests.support.live import at
from tests.support.services import wait_until

DASHBOARDS = ROOT / "dashboards"


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        pytest.skip(f"{names[0]} is not installed")
    return found


def answers(url):
    try:
        return httpx.get(url, timeout=10).is_success
    except httpx.TransportError:
        return False


class Server:
    def __init__(self, folder, *names):
        self.folder = folder
        self.path = program(*names)
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        self.process = None
        folder.mkdir()

    def launch(self, config, *flags):
        path, log = self.folder / "config.yml", self.folder / "log"
        path.write_text(yaml.safe_dump(config))
        command = [self.path, f"--config.file={path}", f"--web.listen-address={self.address}"]
        with log.open("a") as output:
            self.process = subprocess.Popen([*command, *flags], stdout=output, stderr=output)

        def ready():
            assert self.process.poll() is None, log.read_text()
            return answers(f"{self.url}/-/ready")

        wait_until(ready, f"{self.path} to start")

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Alertmanager(Server):
    def __init__(self, folder):
        super().__init__(folder, "prometheus-alertmanager", "alertmanager")

    def start(self, people, situate=None, everything_to_situate=False, max_alerts=0):
        """Run the configuration that we ship, with these addresses and shorter waits."""
        config = yaml.safe_load((DASHBOARDS / "alertmanager/alertmanager.yml").read_text())
        [own] = config["route"]["routes"]
        for route in (config["route"], own):
            route.update(group_wait="100ms", group_interval="500ms")
        config["route"]["repeat_interval"] = "1s"
        if everything_to_situate:
            own["continue"] = True
            config["route"]["routes"].append({"receiver": "situate"})
        inwards, outwards = (one["webhook_configs"][0] for one in config["receivers"])
        inwards.update(url=f"{situate or people}/api/v1/alertmanager", max_alerts=max_alerts)
        outwards["url"] = people
        self.launch(config, f"--storage.path={self.folder}", "--cluster.listen-address=")

    def post(self, *alerts):
        httpx.post(f"{self.url}/api/v2/alerts", json=alerts, timeout=30).raise_for_status()

    def silence(self, **labels):
        """Returns the silence's id."""
        matchers = [{"name": name, "value": v, "isRegex": False} for name, v in labels.items()]
        times = {"startsAt": at(-60), "endsAt": at(3600)}
        body = {"matchers": matchers, "createdBy": "test", "comment": "test", **times}
        answer = httpx.post(f"{self.url}/api/v2/silences", json=body, timeout=30)
        return answer.raise_for_status().json()["silenceID"]

    def end_silence(self, id):
        httpx.delete(f"{self.url}/api/v2/silence/{id}", timeout=30).raise_for_status()

    def labels(self):
        return [one["labels"] for one in httpx.get(f"{self.url}/api/v2/alerts").json()]

    def firing(self):
        """Situate's alerts, as (incident, action)."""
        own = (one for one in self.labels() if "action" in one)
        return {(one["situate_incident"], one["action"]) for one in own}


class Prometheus(Server):
    def __init__(self, folder):
        super().__init__(folder, "prometheus")

    def start(self, targets):
        """Run the configuration that we ship, with these targets for its jobs."""
        config = yaml.safe_load((DASHBOARDS / "prometheus/prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "2s", "evaluation_interval": "2s"}
        config["rule_files"] = [str(DASHBOARDS / "prometheus" / f) for f in config["rule_files"]]
        for job in config["scrape_configs"]:
            job.pop("dns_sd_configs", None)
            job["static_configs"] = [{"targets": [targets[job["job_name"]]]}]
        self.launch(config, f"--storage.tsdb.path={self.folder}/data")

    def get(self, path, **parameters):
        answer = httpx.get(f"{self.url}/api/v1/{path}", params=parameters, timeout=30).json()
        assert answer["status"] == "success", (parameters, answer)
        return answer["data"]

    def values(self, query):
        found = self.get("query", query=query)["result"]
        return [float(series["value"][1]) for series in found if series["value"][1] != "NaN"]


class Receiver:
    """`status` chooses the answer to each body, and `taken` has those that it accepted."""

    def __init__(self):
        self.taken, self.requests = [], []
        self.status = lambda body: 200
        self.headers, self.reply = {}, b""
        self.get = lambda path: (404, b"")
        self.url = None

    def told(self):
        return [(body["status"], body["decision"]["id"]) for body in self.taken]


@contextlib.contextmanager
def receiving():
    receiver = Receiver()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = receiver.status(body)
            receiver.requests.append((self.path, self.headers))
            if status == 200:
                receiver.taken.append(body)
            self.answer(status, receiver.reply)

        def do_GET(self):
            self.answer(*receiver.get(self.path))

        def answer(self, status, body):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **receiver.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        receiver.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield receiver
        server.shutdown()
