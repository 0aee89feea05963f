"""Raw requests to a scratch user's supervisor."""

import time

from hardwon.bridges import hook_client


def connect(lab):
    return hook_client.dial(f"{hook_client.socket_folder(str(lab.data))}/gateway", 60)


def exchange(lab, request):
    return hook_client.exchange(connect(lab), request, time.monotonic() + 60)


def assert_unharmed(shop):
    status, log = shop.settle(), (shop.lab.data / "hardwon.log").read_text()
    assert (status.troubles, status.set_aside, log.count("supervisor start")) == ({}, 0, 1), log
