"""One stage of a chain that passes numbered records from source through relay to sink."""
import os
import signal
import socket
import threading
import time

ROLE, VERSION = os.environ["RH_COMPONENT"], os.environ["VERSION"]
PERIOD = 0.005


def address(port):
    host, number = os.environ["RH_PORT_" + port].rsplit(":", 1)
    return host, int(number)


class Output:
    """Dials the next stage, and drops records for as long as that is away."""

    connection = None

    def write(self, line):
        try:
            if self.connection is None:
                self.connection = socket.create_connection(address("OUT"))
                self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.connection.sendall(line.encode())
        except OSError:
            self.connection = None


def serve(handle):
    def read(connection):
        with connection:
            for line in connection.makefile():
                handle(line.strip())

    server = socket.create_server(address("IN"))
    while True:
        threading.Thread(target=read, args=(server.accept()[0],), daemon=True).start()


signal.signal(signal.SIGINT, signal.SIG_DFL)
if "HANGS" in os.environ:
    signal.pause()
if "CRASHES_AFTER" in os.environ:
    threading.Timer(float(os.environ["CRASHES_AFTER"]), os._exit, [3]).start()

output = Output()
if ROLE == "source":
    while True:
        # Numbers go by the clock, so they carry on across versions and show what was lost.
        output.write(f"{int(time.monotonic() / PERIOD)} {VERSION}\n")
        time.sleep(PERIOD)
elif ROLE == "relay":
    serve(lambda record: output.write(f"{record}/{VERSION}\n"))
else:
    with open("records", "a", buffering=1) as records:
        serve(lambda record: records.write(f"{time.monotonic_ns()} {record}/{VERSION}\n"))
