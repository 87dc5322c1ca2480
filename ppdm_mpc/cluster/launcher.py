"""The process behind a local cluster. It imports once, forks the members, and outlives none.

Each member makes its own key, which stays in its memory. The end of standard input, however the
user's process ends, stops them all.
"""

import gc
import logging
import multiprocessing
import os
import shutil
import sys
import threading
import traceback
from importlib import import_module
from multiprocessing.process import BaseProcess
from typing import NoReturn

import msgspec

from ppdm_mpc.cluster.launch import Part, Plan

# The library imports neither service; it only starts them.
_SERVICES = {"coordinator": "ppdm_coordinator.local", "site": "ppdm_site.local"}
# Not the dealer's, which have a version for each width of ring, and a job needs few of them.
_USUAL_KERNELS = (
    *("crypto.groups", "mining.candidates"),
    *("counting.bitmaps", "counting.occurrences", "data.grouping"),
)
_CAN_FORK = sys.platform == "linux"  # macOS's system libraries do not survive it
_KEY_DAYS = 365


class Launcher:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._members: list[BaseProcess] = []
        self._turn = threading.Lock()

    def run(self) -> NoReturn:
        # Unbuffered: a buffer would swallow the sign to stop, and members would inherit its lock.
        stdin = os.fdopen(0, "rb", buffering=0, closefd=False)
        try:
            if line := stdin.readline():
                threading.Thread(target=lambda: (stdin.read(1), self._clear_away())).start()
                self._start(msgspec.json.decode(line, type=Plan))
                for member in self._members:
                    member.join()
        except Exception:
            traceback.print_exc()
        self._clear_away()

    def _start(self, plan: Plan) -> None:
        if _CAN_FORK:
            _prepare()
        context = (
            multiprocessing.get_context("fork")
            if _CAN_FORK
            else multiprocessing.get_context("spawn")
        )
        for part in plan.parts:
            with self._turn:
                member = context.Process(target=_play, args=(plan, part), name=part.name)
                member.start()
                self._members.append(member)

    def _clear_away(self) -> NoReturn:
        with self._turn:
            for member in self._members:
                member.kill()
            for member in self._members:
                member.join()
            shutil.rmtree(self._folder, ignore_errors=True)
            os._exit(0)


def _prepare() -> None:
    """Do once what each member would do. No work may use a thread: a fork would copy its locks."""
    gc.disable()
    for name in (*_SERVICES.values(), "ppdm_mpc.parts.read", "uvloop"):
        import_module(name)
    from ppdm_mpc.kernel import load_kernels

    for name in _USUAL_KERNELS:
        load_kernels(import_module(f"ppdm_mpc.{name}"))
    gc.freeze()
    gc.enable()


def _play(plan: Plan, part: Part) -> None:
    from ppdm_mpc.cluster.intercom import Card, Intercom
    from ppdm_mpc.cluster.serving import run_service
    from ppdm_mpc.consortium.identity import Identity

    threading.Thread(target=_leave_with_launcher, daemon=True).start()
    intercom = Intercom(plan, part.name)
    logging.getLogger("ppdm").addHandler(logging.NullHandler())
    logging.getLogger("ppdm.kernel").addHandler(intercom)
    logging.getLogger("ppdm.kernel").setLevel(logging.INFO)
    identity = Identity.create(part.name, part.role, part.org, _KEY_DAYS)
    intercom.say(Card(identity.member, os.getpid()))
    if assignment := intercom.hear():
        run_service(import_module(_SERVICES[part.role]).serve(assignment, identity, intercom))


def _leave_with_launcher() -> NoReturn:
    """In case it is killed, and cannot stop this member."""
    launcher = multiprocessing.parent_process()
    assert launcher
    launcher.join()
    os._exit(0)


if __name__ == "__main__":
    Launcher(sys.argv[1]).run()
