"""What `trustskin view` tells the dashboard that it starts, through the environment."""

import ipaddress
import os
import secrets

from trustskin_core.runtime.files import digest

STUDY_VARIABLE = "TRUSTSKIN_STUDY"
TOKEN_VARIABLE = "TRUSTSKIN_TOKEN"
WRITABLE_VARIABLE = "TRUSTSKIN_WRITABLE"
LOOPBACK = "127.0.0.1"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def token() -> str:
    """The secret that opens the study. It is random unless the user has set one."""
    if not os.environ.get(TOKEN_VARIABLE):
        os.environ[TOKEN_VARIABLE] = secrets.token_hex(20)
    return os.environ[TOKEN_VARIABLE]


def cookie_name(secret: str) -> str:
    """The name of the token's cookie. Cookies ignore ports, so each server needs its own name."""
    return f"trustskin-{digest(secret.encode())[:8]}"
