"""The data folder, and the secret that is kept in it when no other is given."""

import secrets
from pathlib import Path

from events import disk
from service.settings import Settings


def make(settings: Settings) -> Path:
    folder = Path(settings.data_dir)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def kept_secret(settings: Settings) -> str:
    """Returns the data folder's secret. Only a service on the embedded Redis keeps one."""
    path = Path(settings.data_dir, "secret")
    return path.read_text().strip() if not settings.redis_url and path.exists() else ""


def keep_secret(settings: Settings, secret: str = "") -> str:
    secret = secret or secrets.token_hex(32)
    with disk.replacing(Path(settings.data_dir, "secret")) as file:
        file.write(f"{secret}\n".encode())
    return secret
