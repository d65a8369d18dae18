"""Each scene's signal and noise spectra."""
