"""The user's data folder, and the reader's name that it holds."""

import configparser
import getpass
import json
import os
from pathlib import Path

import platformdirs

from mammoview.model.errors import blaming

SETTING = "MAMMOVIEW_HOME"


def home() -> Path:
    return Path(os.environ.get(SETTING) or platformdirs.user_data_dir("mammoview", appauthor=False))


def settings_path() -> Path:
    return home() / "settings.ini"


def reader_name() -> str:
    """The name given in Preferences, or else the login name. It says whose findings and corrections are one's own."""
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    with blaming(settings_path(), "is damaged; open the window to repair it", configparser.Error, ValueError):
        settings.read(settings_path(), "utf-8")
        name = settings.get("General", "author", fallback="")
        # Qt escapes as JSON does, but leaves out the quotes where it can.
        name = json.loads(name if name.startswith('"') else f'"{name}"')
    return name or login_name()


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "reader"
