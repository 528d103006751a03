"""The failures that a caller is told about."""

from typing import Literal

Cause = Literal[
    "unreachable",
    "busy",
    "login",
    "permission",
    "read_only",
    "disk_full",
    "persistence",
    "memory_full",
    "replicas",
    "wrong_type",
    "script",
    "command",
    "archive",
]
NO_ANSWER: tuple[Cause, ...] = ("unreachable", "busy", "login")
"""The causes with which Redis answers no command at all."""


def without_arguments(error: str) -> str:
    """Redis quotes an unknown command's arguments, which may be hidden cards or a user's text."""
    return error.partition(", with args")[0]


class Refused(Exception):
    """Something was not done. `code` is for programs, and `detail` tells a person what to do."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail


class Unavailable(Refused):
    """The service cannot answer now. A write that ends this way may or may not have happened.

    `cause` is set when storage has failed, and is None when the service is only busy.
    """

    def __init__(
        self, detail: str, code: str = "store_unavailable", cause: Cause | None = None
    ) -> None:
        super().__init__(code, detail)
        self.cause = cause

    @property
    def said(self) -> str:
        """The storage's own words, for the operator only, since they may hold an address."""
        if self.cause == "disk_full" and "NOREPLICAS" in str(self.__cause__):
            # That is only how the embedded Redis is made to refuse.
            return ""
        return without_arguments(str(self.__cause__ or ""))[:300]


class NoSuchGame(Refused):
    def __init__(self) -> None:
        super().__init__("game_not_found", "There is no game with this id. Check the id.")


class WrongArchive(Unavailable):
    def __init__(self) -> None:
        super().__init__(
            "This store's archive is not in the place that was given. If it was moved or "
            "unmounted, put it back. Otherwise set WAR_ARCHIVE_URL to the one that the nodes use.",
            "archive_unavailable",
            "archive",
        )


class Damaged(Refused):
    """What is stored for a game is not what this service wrote."""

    def __init__(self, game: str, version: int, cause: str) -> None:
        super().__init__(
            "game_damaged",
            f"Game {game} is damaged at version {version}: {cause}. "
            "Audit it, and ask the operator to restore it from a backup.",
        )
        self.version = version
        self.cause = cause


class UnknownFormat(Damaged):
    """A newer release wrote the game. It is passed over like a damaged one, but gets no verdict."""

    def __init__(self, game: str, format: int) -> None:
        super().__init__(game, 1, f"it is in format {format}")
        self.code = "unknown_format"
        self.detail = (
            f"Game {game} is in format {format}, which this release does not know. Upgrade `war`."
        )
        self.args = (self.detail,)
