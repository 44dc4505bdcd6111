"""What a saved workspace would show of the mock's runs, by W&B's docs and its client's source."""

import json
import re


def _value(run, key):
    if key["section"] == "config":
        return run.config.get(key["name"].removesuffix(".value"))
    return {"jobType": run.kind, "createdAt": run.number}[key["name"]]


def _runs(spec, runs):
    (runset,) = spec["runSets"]
    for rule in runset["filters"]["filters"]:
        assert rule["op"] == "="
        runs = [run for run in runs if _value(run, rule["key"]) == rule["value"]]
    runs = sorted(runs, key=lambda run: -run.number)
    for by in reversed(runset["sort"]["keys"]):
        runs.sort(key=lambda run: _value(run, by["key"]), reverse=not by["ascending"])
    return runs


def _has(run, panel):
    config, kind = panel["config"], panel["viewType"]
    if kind == "Run History Line Plot":
        return any({config["xAxis"], *config["metrics"]} <= row.keys() for row in run.history)
    if kind == "Media Browser":
        paths = [run.summary.get(key, {}).get("path") for key in config["mediaKeys"]]
        return all(run.files.get(path, b"").startswith(b"\x89PNG") for path in paths)
    if kind == "Scalar Chart":
        return config["metrics"][0] in run.summary
    if kind == "Scatter Plot":
        x, y = (re.split("[:.]", config[axis])[1] for axis in ("xAxis", "yAxis"))
        return x in run.config and y in run.summary
    named = (name for name in run.summary if f'"{name}"' in json.dumps(config))
    tables = [run.table(name) for name in named if "table-file" in str(run.summary[name])]
    columns = config.get("fieldSettings", {}).values()
    return any(all(row[name] is not None for name in columns) for t in tables for row in t)


def panels(server):
    """By section: each panel's config, and the runs that give it data."""
    (view,) = server.views.values()
    spec = json.loads(view["spec"])["section"]
    runs, most = _runs(spec, server.runs()), spec["settings"].get("maxRuns", 10)
    return {
        section["name"]: [
            (one["config"], [r for r in runs[: one["config"].get("limit", most)] if _has(r, one)])
            for one in section["panels"]
        ]
        for section in spec["panelBankConfig"]["sections"]
    }


def empty_panels(server):
    found = [pair for own in panels(server).values() for pair in own]
    assert found
    return [config for config, runs in found if not runs]
