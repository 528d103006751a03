"""The failures that a caller is told about."""


class Refused(Exception):
    """Something was not done. `code` is for programs, and `detail` tells a person what to do."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail


class Unavailable(Refused):
    """Storage cannot answer now. A write that ends this way may or may not have happened."""

    def __init__(self, detail: str, code: str = "store_unavailable") -> None:
        super().__init__(code, detail)


class NoSuchGame(Refused):
    def __init__(self) -> None:
        super().__init__("game_not_found", "There is no game with this id. Check the id.")


class WrongArchive(Unavailable):
    def __init__(self) -> None:
        super().__init__(
            "This store's games are archived in another place than the one given. "
            "Set WAR_ARCHIVE_URL to the archive that the other nodes use.",
            "archive_unavailable",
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
