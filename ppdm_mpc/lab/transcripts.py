"""Each party's view of a run, as a file of JSON lines and as a sequence diagram."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ppdm_mpc.errors import InputError
from ppdm_mpc.lab.network import party_name, phase_of
from ppdm_mpc.lab.trial import Trial
from ppdm_mpc.lab.view import kind_of, seen_by
from ppdm_mpc.net.link import COORDINATOR
from ppdm_mpc.net.memory import Message
from ppdm_mpc.output import PathLike, whole_folder
from ppdm_mpc.report.page import render

VERSION = 1
MOST_ARROWS = 1000

_DIAGRAM = Path(__file__).with_name("templates") / "sequence.svg"


@dataclass(frozen=True)
class _Arrow:
    start: int  # lanes
    end: int
    step: str
    size: int
    phase: str
    arrival: float


def save_transcripts(trial: Trial, folder: PathLike) -> None:
    """`all.svg` has what crossed the lines. A party's own files show sealed messages opened."""
    if not trial.network.transcript:
        raise InputError("A transcript needs the messages. Run the trial with record=True.")
    with whole_folder(folder, "transcript") as draft:
        on_lines = [
            (p, m) for p, m in enumerate(trial.network.transcript) if m.sender != m.recipient
        ]
        _draw(trial, on_lines, f"{trial.protocol.label}: all messages", draft / "all.svg")
        for party in trial.parties:
            name, seen = party_name(party.index), list(seen_by(trial, [party.index]))
            with (draft / f"{name}.jsonl").open("w", encoding="utf-8") as file:
                file.writelines(json.dumps(line) + "\n" for line in _lines(trial, name, seen))
            _draw(trial, seen, f"{trial.protocol.label}: the view of {name}", draft / f"{name}.svg")


def _lines(trial: Trial, name: str, seen: Iterable[tuple[int, Message]]) -> Iterator[object]:
    yield {"version": VERSION, "protocol": trial.protocol.label, "party": name}
    for place, message in seen:
        yield {
            "seconds": trial.network.arrivals[place],
            "from": party_name(message.sender),
            "to": party_name(message.recipient),
            "phase": phase_of(message.step),
            "step": message.step,
            "bytes": len(message.payload),
            "payload": b64encode(message.payload).decode(),
        }


def _draw(trial: Trial, seen: list[tuple[int, Message]], title: str, file: Path) -> None:
    shown = list(islice(seen, MOST_ARROWS))
    parties = sorted({COORDINATOR, *(end for _, m in shown for end in (m.sender, m.recipient))})
    arrows = [
        _Arrow(
            parties.index(message.sender),
            parties.index(message.recipient),
            "/".join(kind_of(message.step).split("/")[-2:]).removeprefix("part").lstrip("/"),
            len(message.payload),
            phase_of(message.step),
            trial.network.arrivals[place],
        )
        for place, message in shown
    ]
    lanes, left_out = list(map(party_name, parties)), len(seen) - len(shown)
    drawn = render(_DIAGRAM, title=title, lanes=lanes, arrows=arrows, left_out=left_out)
    file.write_text(drawn, "utf-8")
