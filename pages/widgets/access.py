"""What a viewer may do, which depends on who can reach the server."""

import ipaddress

import streamlit as st

SHARED_NOTE = (
    "This dashboard can be reached from other machines, so it shows its own study and nothing "
    "else. To open other studies or measure photos, start it without --host."
)


def is_private() -> bool:
    """Whether the server listens on this machine only. With no address, it listens on all."""
    address = st.get_option("server.address") or ""
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address == "localhost"
