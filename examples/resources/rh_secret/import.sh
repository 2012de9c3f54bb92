terraform import rh_secret.db db
