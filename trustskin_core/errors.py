"""The one error that users are meant to see, its remedies, and the wording that messages share."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self


@dataclass(frozen=True)
class Remedy:
    """What a user can do about a problem. The terminal words it as a flag, and a page as a control.

    Attributes:
        aim: What it achieves, as the words after "To".
        command: The command to run, if it is not the one that is running. Arguments may follow it.
        option: The option to give, without its dashes.
        value: That option's value, or an example of one. With no option, the command's arguments.

    >>> print(Remedy("replace them", option="overwrite"))
    To replace them, add --overwrite.
    >>> print(Remedy("add predictions", command="predict", option="table", value="TABLE"))
    To add predictions, run `trustskin predict --table TABLE`.
    """

    aim: str
    command: str = ""
    option: str = ""
    value: str = ""

    def __str__(self) -> str:
        return self.sentence(self.in_terminal())

    def sentence(self, action: str) -> str:
        """The aim, followed by the action that achieves it."""
        return f"To {self.aim}, {action}{'' if action.endswith('…') else '.'}"

    def in_terminal(self) -> str:
        """What to do in a terminal, as the words after the aim."""
        # After a space, a value such as -1,1 would be taken for another option.
        between = "=" if self.value.startswith("-") else " "
        flag = f"--{self.option}{between}{self.value}".strip() if self.option else ""
        if self.command:
            command = f"trustskin {self.command} {flag or self.value}".strip()
            return f"run `{command}`"
        return f"add {flag}"


class Message(str):
    """A problem and its remedies. As text, it has them in the terminal's words."""

    cause: str
    remedies: tuple[Remedy, ...]

    def __new__(cls, cause: str, *remedies: Remedy) -> Self:
        if isinstance(cause, Message):
            remedies = (*cause.remedies, *remedies)
            cause = cause.cause
        message = super().__new__(cls, " ".join(filter(None, [cause, *map(str, remedies)])))
        message.cause, message.remedies = cause, remedies
        return message

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.cause, *self.remedies)


class InputError(ValueError):
    """Bad input. Its message names the cause and the remedy, and is shown without a traceback."""

    def __init__(self, cause: str, *remedies: Remedy) -> None:
        self.message = Message(cause, *remedies)
        super().__init__(self.message)

    def __str__(self) -> Message:
        """The message itself, so that `str(error)` keeps the remedies."""
        return self.message


class NotApplicableError(InputError):
    """A question does not apply to this audit. A page or report says so, and goes on."""


def joined(*parts: object) -> Message:
    """Join sentences, messages and errors. Unlike an f-string, this keeps their remedies.

    >>> error = InputError("It exists.", Remedy("replace it", option="overwrite"))
    >>> joined("Nothing was saved.", error)
    'Nothing was saved. It exists. To replace it, add --overwrite.'
    """
    messages = [Message(part if isinstance(part, str) else str(part)) for part in parts]
    remedies = dict.fromkeys(remedy for each in messages for remedy in each.remedies)
    return Message(" ".join(each.cause for each in messages if each.cause), *remedies)


def examples(values: Iterable[object], most: int = 3) -> str:
    """Quote the first few values.

    >>> examples("abcde")
    "'a', 'b', 'c' and 2 more"
    """
    items = [str(value) for value in values]
    shown = ", ".join(repr(item if len(item) <= 80 else item[:79] + "…") for item in items[:most])
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun.

    >>> counted(1, "face"), counted(1200, "face")
    ('1 face', '1,200 faces')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among the choices."""
    known = list(choices)
    close = get_close_matches(str(name), known, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"Unknown {kind} {name!r}.{guess} Choose from {examples(known, 12)}.")
