terraform import rh_radio.rtl rtl
