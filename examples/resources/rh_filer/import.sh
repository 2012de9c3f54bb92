terraform import rh_filer.fs1 fs1
