"""The errors that the product raises on purpose."""

from typing import Any

from urbanzones.messages import Message, Setting


class InputError(ValueError):
    """A refusal: one or two lines that name the file, the cause and the remedy.

    It takes the arguments of a `Message`, and keeps that as `message`. `str(error)` words it for the
    terminal.
    """

    def __init__(self, key: str | Message, /, **values: Any) -> None:
        self.message = key if isinstance(key, Message) else Message(key, severity="error", **values)
        super().__init__(self.message)


class MissingInputError(InputError):
    """A result needs a layer that the study lacks. Its message is about that layer's setting."""

    @property
    def role(self) -> str:
        """The missing layer, such as "roads"."""
        return next((subject.name for subject in self.message.about if isinstance(subject, Setting)), "")


class Cancelled(BaseException):
    """The user stopped a step. Like `KeyboardInterrupt`, it passes through `except Exception`."""
