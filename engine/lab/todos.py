"""The use case of the to-do list, which `Status` holds."""

from device.messages import Message
from engine.lab.use_cases import UseCases
from engine.records import todos
from engine.records.entries import Change, Role, Todo


class TodoUseCases(UseCases):
    def tick_off(self, todo: Todo) -> None:
        self._require(Role.ADMINISTRATOR)
        change = Change(Message("audit.field.todo"), todo.text, Message("audit.done"))
        with self._records.audit.acting() as act:
            todos.mark_done(act, todo.id)
            act.note(Message("audit.ticked_off"), None, [change])
