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
from importlib import import_module
from multiprocessing.process import BaseProcess
from typing import NoReturn

import msgspec

from ppdm_mpc.cluster.intercom import Card, Intercom, Part, Plan
from ppdm_mpc.consortium.identity import Identity

# The library imports neither service; it only starts them.
_SERVICES = {"coordinator": "ppdm_coordinator.local", "site": "ppdm_site.local"}
_CAN_FORK = sys.platform == "linux"  # macOS's system libraries do not survive it
_DAYS = 365


def main() -> None:
    if not (line := sys.stdin.buffer.raw.readline()):  # type: ignore[attr-defined]
        return
    plan, members, turn = msgspec.json.decode(line, type=Plan), [], threading.Lock()
    # Members would wait on the buffer's lock if this thread held it, so it reads the descriptor.
    guard = threading.Thread(target=_stand_guard, args=(plan, members, turn))
    guard.start()
    try:
        _report_compilation(Intercom(plan, "launcher"))
        if _CAN_FORK:
            _prepare()
        os.environ["PPDM_THREADS"] = str(plan.threads)
        context = multiprocessing.get_context("fork" if _CAN_FORK else "spawn")
        for part in plan.parts:
            with turn:
                members.append(context.Process(target=_play, args=(plan, part), name=part.name))
                members[-1].start()
    except BaseException:
        sys.excepthook(*sys.exc_info())  # type: ignore[arg-type]
        _clear_away(plan, members, turn)
    guard.join()


def _prepare() -> None:
    """Do once what each member would do. No thread pool may start: a fork would not have it."""
    gc.disable()
    for name in (*_SERVICES.values(), "ppdm_mpc.data.read", "ppdm_mpc.cluster.serving"):
        import_module(name)
    os.environ["PPDM_THREADS"] = "1"
    import_module("ppdm_mpc.cluster.rehearsal").rehearse()
    gc.freeze()
    gc.enable()


def _stand_guard(plan: Plan, members: list[BaseProcess], turn: threading.Lock) -> NoReturn:
    os.read(0, 1)
    _clear_away(plan, members, turn)


def _clear_away(plan: Plan, members: list[BaseProcess], turn: threading.Lock) -> NoReturn:
    with turn:
        started = [member for member in members if member.pid]
        for member in started:
            member.kill()
        for member in started:
            member.join()
        shutil.rmtree(plan.folder, ignore_errors=True)
        os._exit(0)


def _play(plan: Plan, part: Part) -> None:
    from ppdm_mpc.cluster.serving import run_service

    intercom, identity = (
        Intercom(plan, part.name),
        Identity.create(part.name, part.role, part.org, _DAYS),
    )
    _report_compilation(intercom)
    intercom.say(Card(identity.member, os.getpid()))
    if assignment := intercom.hear():
        # In case the launcher was killed, and cannot stop this process.
        threading.Thread(target=lambda: intercom.hear() or os._exit(0), daemon=True).start()
        run_service(import_module(_SERVICES[part.role]).serve(assignment, identity, intercom))


def _report_compilation(intercom: Intercom) -> None:
    logging.getLogger("ppdm").handlers = [logging.NullHandler()]
    logging.getLogger("ppdm.kernel").handlers = [intercom]
    logging.getLogger("ppdm.kernel").setLevel(logging.INFO)


if __name__ == "__main__":
    main()
