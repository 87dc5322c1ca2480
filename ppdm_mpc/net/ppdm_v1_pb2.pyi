from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class State(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    QUEUED: _ClassVar[State]
    WAITING: _ClassVar[State]
    RUNNING: _ClassVar[State]
    DONE: _ClassVar[State]
    FAILED: _ClassVar[State]
    CANCELLED: _ClassVar[State]
QUEUED: State
WAITING: State
RUNNING: State
DONE: State
FAILED: State
CANCELLED: State

class Nothing(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Piece(_message.Message):
    __slots__ = ("content",)
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    content: bytes
    def __init__(self, content: _Optional[bytes] = ...) -> None: ...

class Failure(_message.Message):
    __slots__ = ("exit_code", "message", "again")
    EXIT_CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    AGAIN_FIELD_NUMBER: _ClassVar[int]
    exit_code: int
    message: str
    again: bool
    def __init__(self, exit_code: _Optional[int] = ..., message: _Optional[str] = ..., again: _Optional[bool] = ...) -> None: ...

class Batch(_message.Message):
    __slots__ = ("frames",)
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    frames: _containers.RepeatedCompositeFieldContainer[Frame]
    def __init__(self, frames: _Optional[_Iterable[_Union[Frame, _Mapping]]] = ...) -> None: ...

class Frame(_message.Message):
    __slots__ = ("lane", "step", "payload", "more", "credit", "failure")
    LANE_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    CREDIT_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    lane: int
    step: str
    payload: bytes
    more: bool
    credit: int
    failure: Failure
    def __init__(self, lane: _Optional[int] = ..., step: _Optional[str] = ..., payload: _Optional[bytes] = ..., more: _Optional[bool] = ..., credit: _Optional[int] = ..., failure: _Optional[_Union[Failure, _Mapping]] = ...) -> None: ...

class Hello(_message.Message):
    __slots__ = ("software", "datasets", "keys")
    class KeysEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SOFTWARE_FIELD_NUMBER: _ClassVar[int]
    DATASETS_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    software: str
    datasets: _containers.RepeatedScalarFieldContainer[str]
    keys: _containers.ScalarMap[str, str]
    def __init__(self, software: _Optional[str] = ..., datasets: _Optional[_Iterable[str]] = ..., keys: _Optional[_Mapping[str, str]] = ...) -> None: ...

class Welcome(_message.Message):
    __slots__ = ("audit_head",)
    AUDIT_HEAD_FIELD_NUMBER: _ClassVar[int]
    audit_head: bytes
    def __init__(self, audit_head: _Optional[bytes] = ...) -> None: ...

class Head(_message.Message):
    __slots__ = ("audit_head",)
    AUDIT_HEAD_FIELD_NUMBER: _ClassVar[int]
    audit_head: bytes
    def __init__(self, audit_head: _Optional[bytes] = ...) -> None: ...

class Request(_message.Message):
    __slots__ = ("offer",)
    OFFER_FIELD_NUMBER: _ClassVar[int]
    offer: Offer
    def __init__(self, offer: _Optional[_Union[Offer, _Mapping]] = ...) -> None: ...

class Offer(_message.Message):
    __slots__ = ("signed_job", "publishers", "dry_run")
    SIGNED_JOB_FIELD_NUMBER: _ClassVar[int]
    PUBLISHERS_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    signed_job: bytes
    publishers: _containers.RepeatedScalarFieldContainer[str]
    dry_run: bool
    def __init__(self, signed_job: _Optional[bytes] = ..., publishers: _Optional[_Iterable[str]] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class Answer(_message.Message):
    __slots__ = ("verdict",)
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    verdict: bytes
    def __init__(self, verdict: _Optional[bytes] = ...) -> None: ...

class Start(_message.Message):
    __slots__ = ("choice", "attempt")
    CHOICE_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    choice: bytes
    attempt: int
    def __init__(self, choice: _Optional[bytes] = ..., attempt: _Optional[int] = ...) -> None: ...

class Done(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class End(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Checkup(_message.Message):
    __slots__ = ("clock", "datasets")
    class DatasetsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    CLOCK_FIELD_NUMBER: _ClassVar[int]
    DATASETS_FIELD_NUMBER: _ClassVar[int]
    clock: float
    datasets: _containers.ScalarMap[str, str]
    def __init__(self, clock: _Optional[float] = ..., datasets: _Optional[_Mapping[str, str]] = ...) -> None: ...

class Search(_message.Message):
    __slots__ = ("dataset", "keys")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    keys: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, dataset: _Optional[str] = ..., keys: _Optional[_Iterable[str]] = ...) -> None: ...

class Publishers(_message.Message):
    __slots__ = ("sites",)
    SITES_FIELD_NUMBER: _ClassVar[int]
    sites: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, sites: _Optional[_Iterable[str]] = ...) -> None: ...

class Submission(_message.Message):
    __slots__ = ("signed_job", "dry_run")
    SIGNED_JOB_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    signed_job: bytes
    dry_run: bool
    def __init__(self, signed_job: _Optional[bytes] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class JobId(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("phase", "done", "total", "found")
    PHASE_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    phase: str
    done: int
    total: int
    found: int
    def __init__(self, phase: _Optional[str] = ..., done: _Optional[int] = ..., total: _Optional[int] = ..., found: _Optional[int] = ...) -> None: ...

class JobStatus(_message.Message):
    __slots__ = ("id", "dataset", "dry_run", "state", "detail", "submitted", "finished", "attempts", "sites", "answers", "progress", "failure")
    ID_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    SUBMITTED_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    ATTEMPTS_FIELD_NUMBER: _ClassVar[int]
    SITES_FIELD_NUMBER: _ClassVar[int]
    ANSWERS_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    id: str
    dataset: str
    dry_run: bool
    state: State
    detail: str
    submitted: float
    finished: float
    attempts: int
    sites: _containers.RepeatedScalarFieldContainer[str]
    answers: _containers.RepeatedCompositeFieldContainer[Answer]
    progress: _containers.RepeatedCompositeFieldContainer[Progress]
    failure: Failure
    def __init__(self, id: _Optional[str] = ..., dataset: _Optional[str] = ..., dry_run: _Optional[bool] = ..., state: _Optional[_Union[State, str]] = ..., detail: _Optional[str] = ..., submitted: _Optional[float] = ..., finished: _Optional[float] = ..., attempts: _Optional[int] = ..., sites: _Optional[_Iterable[str]] = ..., answers: _Optional[_Iterable[_Union[Answer, _Mapping]]] = ..., progress: _Optional[_Iterable[_Union[Progress, _Mapping]]] = ..., failure: _Optional[_Union[Failure, _Mapping]] = ...) -> None: ...

class RuleQuery(_message.Message):
    __slots__ = ("job_id", "dataset", "question", "as_json")
    JOB_ID_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    AS_JSON_FIELD_NUMBER: _ClassVar[int]
    job_id: str
    dataset: str
    question: bytes
    as_json: bool
    def __init__(self, job_id: _Optional[str] = ..., dataset: _Optional[str] = ..., question: _Optional[bytes] = ..., as_json: _Optional[bool] = ...) -> None: ...

class Consortium(_message.Message):
    __slots__ = ("wire", "software", "roster", "clock", "sites", "audit_head")
    WIRE_FIELD_NUMBER: _ClassVar[int]
    SOFTWARE_FIELD_NUMBER: _ClassVar[int]
    ROSTER_FIELD_NUMBER: _ClassVar[int]
    CLOCK_FIELD_NUMBER: _ClassVar[int]
    SITES_FIELD_NUMBER: _ClassVar[int]
    AUDIT_HEAD_FIELD_NUMBER: _ClassVar[int]
    wire: int
    software: str
    roster: str
    clock: float
    sites: _containers.RepeatedCompositeFieldContainer[SiteStatus]
    audit_head: bytes
    def __init__(self, wire: _Optional[int] = ..., software: _Optional[str] = ..., roster: _Optional[str] = ..., clock: _Optional[float] = ..., sites: _Optional[_Iterable[_Union[SiteStatus, _Mapping]]] = ..., audit_head: _Optional[bytes] = ...) -> None: ...

class SiteStatus(_message.Message):
    __slots__ = ("name", "online", "problem", "software", "clock_skew", "datasets")
    class DatasetsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    ONLINE_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    SOFTWARE_FIELD_NUMBER: _ClassVar[int]
    CLOCK_SKEW_FIELD_NUMBER: _ClassVar[int]
    DATASETS_FIELD_NUMBER: _ClassVar[int]
    name: str
    online: bool
    problem: str
    software: str
    clock_skew: float
    datasets: _containers.ScalarMap[str, str]
    def __init__(self, name: _Optional[str] = ..., online: _Optional[bool] = ..., problem: _Optional[str] = ..., software: _Optional[str] = ..., clock_skew: _Optional[float] = ..., datasets: _Optional[_Mapping[str, str]] = ...) -> None: ...
