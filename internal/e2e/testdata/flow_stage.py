"""A stage of a chain. It passes on what comes in, or without an input sends BYTES ten times a second.

Ports that are named in LISTENS listen, and the others dial. It writes the time and the bytes that it has sent so far to the
file "sent". If it finds the file "hang", it removes that and stops working, but keeps its sockets.
"""
import os
import socket
import time

UDP = "UDP" in os.environ
# These stay open, so that no other test is given their ports.
servers = {}


def connect(name):
    host, port = os.environ[name].rsplit(":", 1)
    address, listens = (host, int(port)), name.split("_")[2] in os.environ["LISTENS"]
    if UDP:
        datagrams = socket.socket(type=socket.SOCK_DGRAM)
        (datagrams.bind if listens else datagrams.connect)(address)
        return datagrams
    if listens:
        if name not in servers:
            servers[name] = socket.create_server(address)
        return servers[name].accept()[0]
    while True:
        try:
            return socket.create_connection(address)
        except OSError:
            time.sleep(0.05)


def paced():
    due = time.monotonic()
    while True:
        due = max(due + 0.1, time.monotonic())
        time.sleep(max(due - time.monotonic(), 0))
        yield bytes(int(os.environ["BYTES"]))


def received():
    while True:
        with connect("RH_PORT_IN") as inlet:
            try:
                yield from iter(lambda: inlet.recv(1 << 16), b"")
            except OSError:
                pass


outlets = {name: None for name in sorted(os.environ) if name.startswith("RH_PORT_OUT")}
total = 0
with open("sent", "w", buffering=1) as sent:
    for block in received() if "RH_PORT_IN" in os.environ else paced():
        if os.path.exists("hang"):
            os.remove("hang")
            time.sleep(3600)
        for name in outlets:
            outlets[name] = outlets[name] or connect(name)
            try:
                outlets[name].sendall(block)
            except OSError:
                outlets[name] = None
        total += len(block)
        print(time.time(), total, file=sent)
