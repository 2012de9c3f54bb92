"""Demodulates narrow-band FM from ZeroMQ, and logs the strongest tone of each second."""

import numpy
from gnuradio import analog, blocks, gr, zeromq

from common import AUDIO_RATE, IQ_RATE, endpoint, run


class ToneLogger(gr.sync_block):
    """Takes a second of audio at a time, so that an FFT bin is one hertz."""

    def __init__(self):
        super().__init__("tone_logger", in_sig=[(numpy.float32, AUDIO_RATE)], out_sig=None)

    def work(self, input_items, output_items):
        for second in input_items[0]:
            print(f"tone: {numpy.abs(numpy.fft.rfft(second)).argmax()} Hz", flush=True)
        return len(input_items[0])


# The graph does not keep a block alive that is written in Python.
logger = ToneLogger()
graph = gr.top_block("receive")
graph.connect(
    zeromq.sub_source(gr.sizeof_gr_complex, 1, endpoint("IQ")),
    analog.nbfm_rx(AUDIO_RATE, IQ_RATE),
    blocks.stream_to_vector(gr.sizeof_float, AUDIO_RATE),
    logger,
)
run(graph)
