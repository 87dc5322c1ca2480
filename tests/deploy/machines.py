"""Parties as their people run them: shell commands, each party in a folder of its own."""

import csv
import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]


class Machine:
    def __init__(self, folder, namespace=None, **variables):
        self.folder, self._services = folder, []
        self._prefix = ["ip", "netns", "exec", namespace] if namespace else []
        folder.mkdir(parents=True, exist_ok=True)
        # Test addresses must never go to this machine's proxy.
        inherited = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        # Without bytecode on disk, every command would spend most of its time compiling.
        bytecode = {"PYTHONDONTWRITEBYTECODE": ""}
        self._environment = {**inherited, "PATH": path, **bytecode, **variables}

    def run(self, command, exit_code=0):
        process = self._spawn(command, stdout=subprocess.PIPE, text=True)
        output = process.communicate(timeout=300)[0]
        assert exit_code in (None, process.returncode), f"{command}\n{output}"
        return output

    def start(self, command):
        with (self.folder / "log").open("a") as log:
            return self._spawn(
                f"exec {command}" if isinstance(command, str) else command, stdout=log
            )

    def stop(self):
        """End what was started here, and return the exit codes of what was still running."""
        running = [process for process in self._services if process.poll() is None]
        for process in running:
            os.killpg(process.pid, signal.SIGTERM)
        return [process.wait(60) for process in running]

    def await_log(self, words):
        wait_until(lambda: words in self.log, lambda: self.log)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def _spawn(self, command, **streams):
        words = ["sh", "-c", command] if isinstance(command, str) else command
        process = subprocess.Popen(
            [*self._prefix, *words],
            cwd=self.folder,
            env=self._environment,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            **streams,
        )
        self._services.append(process)
        return process


def wait_until(condition, explain=str):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.1)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def write_baskets(file, seed, separator=","):
    draw = random.Random(seed)
    items = ("tea", "jam", "bread", "milk", "rice", "salt")
    baskets = [draw.sample(items, draw.randint(1, 4)) for _ in range(120)]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(separator.join(basket) + "\n" for basket in baskets))
    return baskets


def saved_in(folder):
    with (folder / "itemsets.csv").open(encoding="utf-8-sig") as file:
        return {frozenset(json.loads(r["items"])): int(r["count"]) for r in csv.DictReader(file)}
