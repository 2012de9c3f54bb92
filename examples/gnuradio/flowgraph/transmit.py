"""Publishes a tone, as narrow-band FM, over ZeroMQ."""

import os

from gnuradio import analog, blocks, gr, zeromq

from common import AUDIO_RATE, IQ_RATE, endpoint, run

graph = gr.top_block("transmit")
graph.connect(
    analog.sig_source_f(AUDIO_RATE, analog.GR_SIN_WAVE, float(os.environ["RH_PROP_TONE_HZ"]), 0.5),
    analog.nbfm_tx(AUDIO_RATE, IQ_RATE),
    # No radio sets the pace here.
    blocks.throttle(gr.sizeof_gr_complex, IQ_RATE),
    zeromq.pub_sink(gr.sizeof_gr_complex, 1, endpoint("IQ")),
)
run(graph)
