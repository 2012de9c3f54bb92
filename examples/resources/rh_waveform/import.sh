# A waveform that the domain has
terraform import rh_waveform.fm fm

# Processes that were started by hand
terraform import rh_waveform.fm pid/red-1/4021,4022

# An application of a live REDHAWK domain
terraform import rh_waveform.rx redhawk/rx
