"""Checks on addresses and keys, which the engines, the configuration and the gateway share."""

import ipaddress
import re


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_variable_name(name: str) -> None:
    """Messages show this name, so a key pasted in its place has to be caught first."""
    if not re.fullmatch(r"(?:[A-Za-z]\w*_\w*|[A-Z]+\d?)?", name) or re.search(r"[A-Za-z\d]{20}", name):
        raise ValueError("give the name of an environment variable, such as MY_KEY, never the key itself")
