"""Keeping keys and passwords out of the log, and so out of prompts, reports and the view."""

import os
import re

from swarm_es.domain.secrets import HIDDEN, mask

_SECRET_NAME = r"KEY|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|(^|_)(AUTH|AUTHORIZATION|PASS|PAT|DSN)$"


def hide_secrets(message: str) -> str:
    """For an error's text, where hiding too much does little harm."""
    return mask(hide_variables(message, shortest=6))


def hide_variables(text: str, shortest: int = 16) -> str:
    """Hides the values of secret-looking environment variables. An answer may well hold a short one by chance."""
    values = [value for name, value in os.environ.items() if re.search(_SECRET_NAME, name.upper())]
    lines = {line.strip() for value in values if not os.path.exists(value) for line in value.splitlines()}
    for line in sorted(lines, key=len, reverse=True):
        if len(line) >= shortest:
            text = text.replace(line, HIDDEN)
    return text
