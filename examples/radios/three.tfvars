stations = {
  fm        = { center_frequency = 101.1e6, sample_rate = 2.4e6 }
  wifi      = { center_frequency = 2437e6, sample_rate = 20e6 }
  bluetooth = { center_frequency = 2402e6, sample_rate = 2e6 }
}
