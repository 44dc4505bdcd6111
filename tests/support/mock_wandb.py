"""As much of a W&B server as the real client needs, on loopback, with settings for its faults."""

import gzip
import json
import re
import threading
import time
from collections import Counter, defaultdict
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote, urlsplit

KEY = "ab12" * 10
# The mock claims to have every artifact already, so none is uploaded.
_ARTIFACT = {
    "id": "a",
    "state": "COMMITTED",
    "artifactSequence": {"__typename": "ArtifactSequence", "name": "table", "project": None},
    "artifactType": {"name": "run_table"},
    "ttlIsInherited": False,
    "tags": [],
    **dict.fromkeys(("versionIndex", "ttlDurationSeconds", "size", "fileCount"), 0),
    **dict.fromkeys(("digest", "createdAt"), ""),
    **dict.fromkeys(("description", "metadata", "historyStep", "commitHash", "updatedAt")),
}


class RefusedError(Exception):
    """With a status and a message."""


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, text = self.server.answer(self, body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        if status == 429:
            self.send_header("Retry-After", str(self.server.retry_after))
        self.end_headers()
        self.wfile.write(text)

    do_PUT = do_POST


class Loopback(ThreadingHTTPServer):
    request_queue_size = 128
    retry_after = 0
    """For so many seconds after a 429, that request is refused again."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, *_):
        """A client that gave up has closed its socket."""

    def close(self):
        self.shutdown()
        self.server_close()


class Proxy(Loopback):
    """It passes every request on to one mock, whatever host that names."""

    def __init__(self, mock):
        super().__init__()
        self._mock, self.logins = mock, []

    def answer(self, request, body):
        self.logins.append(request.headers.get("Proxy-Authorization"))
        onward = HTTPConnection(*self._mock.server_address)
        onward.request(request.command, urlsplit(request.path).path, body, dict(request.headers))
        with onward.getresponse() as reply:
            return reply.status, reply.read()


class Run:
    def __init__(self, name):
        self.number = time.monotonic_ns()
        self.name, self.given, self.history, self.summary, self.files = name, {}, [], {}, {}

    @property
    def kind(self):
        return self.given["jobType"]

    @property
    def config(self):
        entries = json.loads(self.given.get("config", "{}"))
        return {key: entry["value"] for key, entry in entries.items() if key != "_wandb"}

    def table(self, name):
        stored = json.loads(self.files[self.summary[name]["path"]])
        return [dict(zip(stored["columns"], row, strict=True)) for row in stored["data"]]

    def stream(self, files):
        for name, chunk in files.items():
            lines = list(map(json.loads, chunk["content"]))
            if name == "wandb-history.jsonl":
                self.history[chunk["offset"] :] = lines
            elif name == "wandb-summary.json":
                self.summary = lines[-1]

    def node(self, place):
        entity, project = place.split("/")
        return {
            "id": f"{place}/{self.name}",
            "name": self.name,
            "displayName": self.given.get("displayName"),
            "state": "finished",
            "config": self.given.get("config", "{}"),
            "summaryMetrics": json.dumps(self.summary),
            "historyLineCount": len(self.history),
            "historyTail": json.dumps([json.dumps(row) for row in self.history[-1:]]),
            "eventsLineCount": 0,
            "eventsTail": "[]",
            "logLineCount": 0,
            "wandbConfig": '{"t": 1}',
            "project": {"id": "p", "name": project, "entity": {"id": "e", "name": entity}},
        }


def _page(nodes):
    edges = [{"node": node, "cursor": "end"} for node in nodes]
    return {"edges": edges, "pageInfo": {"endCursor": "end", "hasNextPage": False}}


class MockWandb(Loopback):
    """A request is named by text in its path or its query, such as `file_stream`."""

    def __init__(self):
        super().__init__()
        self.projects, self.views, self.bodies = defaultdict(dict), {}, []
        self.default_entity = "team"
        self.stalls_on = None
        self.refusals = {}
        """For a request, a status and how many times to give it."""
        self.refused, self._limited_until = Counter(), defaultdict(float)
        self._listing = None
        self._deleted, self._closing, self._lock = set(), threading.Event(), threading.Lock()

    def close(self):
        self._closing.set()
        super().close()

    def runs(self, kind=None, place="team/rl-sweeps"):
        found = list(self.projects.get(place, {}).values())
        return [run for run in found if kind in (None, run.kind)]

    def freeze_listing(self, place="team/rl-sweeps"):
        """From now on it lists what it holds at present, as a server that is minutes late does."""
        self._listing = [(run.config, run.node(place)) for run in self.runs(place=place)]

    def delete(self, run, place="team/rl-sweeps"):
        """Its id is refused from now on."""
        del self.projects[place][run.name]
        self._deleted.add((place, run.name))

    def answer(self, request, body):
        if request.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        self.bodies.append(body)
        path = request.path
        asked = path + (json.loads(body)["query"] if path == "/graphql" else "")
        if self.stalls_on and self.stalls_on in asked:
            self._closing.wait()
        try:
            with self._lock:
                self._refuse(asked)
                return 200, json.dumps(self._take(unquote(path), body)).encode()
        except RefusedError as refusal:
            status, message = refusal.args
            self.refused[status] += 1
            return status, json.dumps({"errors": [{"message": message}]}).encode()

    def _refuse(self, asked):
        for request, (status, times) in self.refusals.items():
            if request in asked and time.monotonic() < self._limited_until[request]:
                raise RefusedError(429, "rate limit exceeded")
            if request in asked and times:
                self.refusals[request] = status, times - 1
                self._limited_until[request] = time.monotonic() + self.retry_after
                raise RefusedError(status, "rate limit exceeded" if status == 429 else "refused")

    def _take(self, path, body):
        if path == "/graphql":
            request = json.loads(body)
            return {"data": self._graphql(request["query"], request.get("variables") or {})}
        if found := re.fullmatch(r"/(files|storage)/([^/]+/[^/]+)/([^/]+)/(.+)", path):
            run = self.projects[found[2]][found[3]]
            if found[1] == "files":
                run.stream(json.loads(body).get("files", {}))
            else:
                run.files[found[4]] = body
        return {}

    def _upsert(self, given):
        if given.get("id"):
            place, _, name = given["id"].rpartition("/")
        else:
            place, name = f"{given['entity']}/{given['project']}", given["name"]
        if (place, name) in self._deleted:
            raise RefusedError(409, f"run {name} was previously created and deleted")
        run = self.projects[place].setdefault(name, Run(name))
        run.given |= {key: value for key, value in given.items() if value is not None}
        return {"upsertBucket": {"bucket": run.node(place), "inserted": True}}

    def _about_runs(self, query, given):
        place = f"{given['entity']}/{given['project']}"
        if place not in self.projects:
            return {"project": None, "model": None}
        run = self.projects[place].get(given.get("name") or given.get("run"))
        if "RunResumeStatus" in query:
            return {
                "model": {"id": "p", "name": given["project"], "bucket": run and run.node(place)}
            }
        if "query Run(" in query:
            return {"project": {"run": run and run.node(place)}}
        if "createRunFiles" in query:
            folder = f"/storage/{place}/{run.name}"
            files = [
                {"name": name, "uploadUrl": self.url + quote(f"{folder}/{name}")}
                for name in given["files"]
            ]
            return {"createRunFiles": {"runID": run.name, "uploadHeaders": [], "files": files}}
        if "query RunFiles" in query:
            files = [{"name": name, "sizeBytes": len(body)} for name, body in run.files.items()]
            return {"project": {"run": {"fileCount": len(files), "files": _page(files)}}}
        sweep = json.loads(given["filters"])["config.sweep"]
        listed = self._listing
        if listed is None:
            listed = [(run.config, run.node(place)) for run in self.runs(place=place)]
        nodes = [node for config, node in listed if config.get("sweep") == sweep]
        return {"project": {"runCount": len(nodes), "runs": _page(nodes)}}

    def _graphql(self, query, given):
        if "upsertBucket" in query:
            return self._upsert(given)
        if re.search(r"RunResumeStatus|createRunFiles|query RunFiles\(|query Runs?\(", query):
            return self._about_runs(query, given)
        if "upsertView" in query:
            view = {"id": given.get("id") or given["name"], "updatedAt": None}
            self.views[view["id"]] = view = given | view
            return {"upsertView": {"view": view, "inserted": True}}
        if "allViews" in query:
            named = (view for view in self.views.values() if view["name"] == given["viewName"])
            return {"project": {"allViews": _page(named)}}
        if "query ArtifactType" in query:
            return {"project": None}
        if re.search(r"\bcreateArtifact\(", query):
            return {"createArtifact": {"artifact": _ARTIFACT}}
        if "query ArtifactByID" in query:
            return {"artifact": _ARTIFACT}
        viewer = {"id": "u", "entity": self.default_entity, "username": "user", "flags": "{}"}
        return {"viewer": viewer | {"teams": {"edges": []}}, "serverInfo": {"features": []}}
