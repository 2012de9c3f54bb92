terraform import rh_waveform.fm fm
