"""What both halves of the flowgraph share."""

import os
import signal

AUDIO_RATE = 16384
IQ_RATE = 4 * AUDIO_RATE


def endpoint(port):
    """Returns the ZeroMQ address that the agent gave to a connection's port."""
    return "tcp://" + os.environ["RH_PORT_" + port]


def run(graph):
    """Runs a flowgraph until the agent stops the component."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: graph.stop())
    graph.run()
