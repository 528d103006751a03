"""`handle` with load, decide and append as spans. It wraps them, and `handle` does not know."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, Protocol

from service.handling.decider import Command, Decider, Events, Repository, State, handle

if TYPE_CHECKING:
    from service.monitoring.tracer import Tracer


class Handle(Protocol):
    """`handle` itself, or `handle_traced` with its tracer."""

    def __call__(
        self,
        decider: Decider[State, Command, Events],
        repository: Repository[State, Events],
        command: Command,
    ) -> Events: ...


def handle_traced(
    tracer: "Tracer",
    decider: Decider[State, Command, Events],
    repository: Repository[State, Events],
    command: Command,
) -> Events:
    if not tracer.is_recording():
        return handle(decider, repository, command)
    traced = replace(decider, decide=tracer.step("decide")(decider.decide))
    return handle(traced, _TracedRepository(tracer, repository), command)


@dataclass
class _TracedRepository(Generic[State, Events]):
    tracer: "Tracer"
    repository: Repository[State, Events]

    def load(self, decider: Decider[State, Any, Events]) -> State:
        with self.tracer.step("load"):
            return self.repository.load(decider)

    def append(self, events: Events) -> None:
        with self.tracer.step("append"):
            self.repository.append(events)
