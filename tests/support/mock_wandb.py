"""As much of a W&B server as the real client needs, on loopback."""

import gzip
import json
import re
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        self.server.bodies.append(body)
        if self.server.stalls_on and self.server.stalls_on in self.path:
            self.server.closing.wait()
            return
        answer = {}
        if self.path == "/graphql":
            request = json.loads(body)
            answer = {"data": self.server.graphql(request["query"], request.get("variables") or {})}
        elif self.path.endswith("/file_stream"):
            self.server.stream(self.path.split("/")[-2], json.loads(body).get("files", {}))
        text = json.dumps(answer).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_PUT = do_POST


class MockWandb(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.runs = defaultdict(lambda: {"history": [], "summary": {}})
        self.views, self.bodies, self.stalls_on, self.closing = {}, [], None, threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def stream(self, run, files):
        for name, chunk in files.items():
            lines = list(map(json.loads, chunk["content"]))
            if name == "wandb-history.jsonl":
                self.runs[run]["history"] += lines
            elif name == "wandb-summary.json":
                self.runs[run]["summary"] = lines[-1]

    def _bucket(self, name):
        run = self.runs[name]
        return {
            "id": name,
            "name": name,
            "displayName": run.get("displayName"),
            "config": run.get("config", "{}"),
            "summaryMetrics": json.dumps(run["summary"]),
            "historyLineCount": len(run["history"]),
            "historyTail": json.dumps([json.dumps(row) for row in run["history"][-1:]]),
            "eventsLineCount": 0,
            "eventsTail": "[]",
            "logLineCount": 0,
            "wandbConfig": '{"t": 1}',
            "project": {"id": "p", "name": "rl-sweeps", "entity": {"id": "e", "name": "team"}},
        }

    def graphql(self, query, given):
        if "upsertBucket" in query:
            name = given.get("name") or given["id"]
            self.runs[name] |= {key: value for key, value in given.items() if value is not None}
            return {"upsertBucket": {"bucket": self._bucket(name), "inserted": True}}
        if "RunResumeStatus" in query:
            bucket = self._bucket(given["name"]) if given["name"] in self.runs else None
            return {"model": {"id": "p", "name": "rl-sweeps", "bucket": bucket}}
        if "createRunFiles" in query:
            files = [{"name": name, "uploadUrl": f"{self.url}/file"} for name in given["files"]]
            return {"createRunFiles": {"runID": given["run"], "uploadHeaders": [], "files": files}}
        if "upsertView" in query:
            view = {"id": given.get("id") or f"view{len(self.views)}", "updatedAt": None}
            self.views[view["id"]] = view = given | view
            return {"upsertView": {"view": view, "inserted": True}}
        if "allViews" in query:
            return {"project": {"allViews": {"edges": [{"node": v} for v in self.views.values()]}}}
        if "query ArtifactType" in query:
            return {"project": None}
        if re.search(r"\bcreateArtifact\(", query):
            artifact = {"id": "a", "state": "COMMITTED", "artifactSequence": {}}
            return {"createArtifact": {"artifact": artifact}}
        viewer = {"id": "u", "entity": "team", "username": "user", "flags": "{}"}
        return {"viewer": viewer | {"teams": {"edges": []}}, "serverInfo": {"features": []}}
