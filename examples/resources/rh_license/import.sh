terraform import rh_license.decoder decoder
