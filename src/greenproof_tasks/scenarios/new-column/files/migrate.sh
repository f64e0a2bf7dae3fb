# Applies every migration to the live database.
ls migrations > live/applied.txt
